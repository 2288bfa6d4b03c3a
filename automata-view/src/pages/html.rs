//! Self-contained pages, built so that text cannot become markup.

use std::fmt::Write;
use std::ops::Add;

use crate::drawing::Drawing;
use crate::layout::Layout;
use crate::render::svg;
use crate::text::Escaped;

const STYLE: &str = include_str!("../../assets/page.css");

/// Makes the browser enforce that a page issues no network requests.
const CONTENT_SECURITY_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// The modules that every page with a script starts with.
const COMMON_SCRIPTS: [&str; 2] = [
    include_str!("../../assets/dom.js"),
    include_str!("../../assets/canvas.js"),
];

/// HTML markup. Conversion from a string escapes it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Html(String);

impl Html {
    /// Instantiates a built-in template, replacing each `<!-- name -->` with its entry in `parts`.
    pub(crate) fn from_template(source: &'static str, parts: &[(&str, Html)]) -> Self {
        let substitute = |segment: &str| match segment.split_once(" -->") {
            Some((name, rest)) => {
                let part = parts.iter().find(|(other, _)| *other == name);
                part.map_or("", |(_, html)| &html.0).to_owned() + rest
            }
            None => segment.to_owned(),
        };
        Self(source.split("<!-- ").map(substitute).collect())
    }

    pub(crate) fn from_drawing(drawing: &Drawing, layout: &Layout) -> Self {
        Self(svg::render_element(drawing, layout))
    }

    /// Embeds `value` as JSON for a page's script.
    pub(crate) fn from_json_data(value: &impl serde::Serialize) -> Self {
        // In JSON a `<` can occur only inside a string, where its escape sequence is equivalent.
        let json = serde_json::to_string(value)
            .unwrap_or_default()
            .replace('<', "\\u003c");
        Self(format!(
            r#"<script type="application/json" id="data">{json}</script>"#
        ))
    }

    /// Converts a sentence, formatting the names in backticks as code.
    pub(crate) fn from_sentence(text: &str) -> Self {
        if !text.matches('`').count().is_multiple_of(2) {
            return text.into();
        }
        let segment = |(index, segment): (usize, &str)| match index % 2 {
            0 => segment.into(),
            _ => build_element("code", segment),
        };
        text.split('`').enumerate().map(segment).collect()
    }

    /// Builds the complete document. `scripts` are modules in dependency order.
    pub(crate) fn into_page(self, title: &str, class: &str, scripts: &[&str]) -> String {
        let mut page = format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{CONTENT_SECURITY_POLICY}\">\n\
             <link rel=\"icon\" href=\"data:,\">\n<title>{}</title>\n<style>\n{STYLE}{}</style>\n\
             <body class=\"{class}\">\n{}\n",
            Escaped(title),
            svg::STYLE,
            self.0
        );
        if !scripts.is_empty() {
            page += "<script type=\"module\">\n";
            // The modules are concatenated, so their imports of each other are removed.
            let lines = COMMON_SCRIPTS
                .iter()
                .chain(scripts)
                .flat_map(|script| script.lines());
            let mut is_in_import = false;
            for line in lines {
                if is_in_import || line.starts_with("import ") {
                    is_in_import = !line.ends_with(';');
                } else {
                    let _ = writeln!(page, "{line}");
                }
            }
            page += "</script>\n";
        }
        page + "</body>\n</html>\n"
    }
}

/// Builds an element. `opening_tag` is its name and attributes, and must not contain user text.
pub(crate) fn build_element(opening_tag: &str, content: impl Into<Html>) -> Html {
    let name = opening_tag.split(' ').next().unwrap_or(opening_tag);
    Html(format!("<{opening_tag}>{}</{name}>", content.into().0))
}

pub(crate) fn build_note(text: impl Into<Html>) -> Html {
    build_element("p class=quiet", text)
}

/// Builds a table row whose cells have no class.
pub(crate) fn build_row<T: Into<Html>>(
    is_highlighted: bool,
    cells: impl IntoIterator<Item = T>,
) -> Html {
    let cells: Html = cells
        .into_iter()
        .map(|cell| build_element("td", cell))
        .collect();
    build_element(
        if is_highlighted {
            "tr class=focus"
        } else {
            "tr"
        },
        cells,
    )
}

pub(crate) fn build_table<T: Into<Html>>(
    headings: impl IntoIterator<Item = T>,
    rows: impl IntoIterator<Item = Html>,
) -> Html {
    let headings: Html = headings
        .into_iter()
        .map(|heading| build_element("th", heading))
        .collect();
    build_element(
        "table",
        build_element("thead", build_element("tr", headings)) + Html::from_iter(rows),
    )
}

impl From<&str> for Html {
    fn from(text: &str) -> Self {
        Self(Escaped(text).to_string())
    }
}

impl From<String> for Html {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl<T: Into<Html>> Add<T> for Html {
    type Output = Self;

    fn add(self, other: T) -> Self {
        Self(self.0 + &other.into().0)
    }
}

impl FromIterator<Html> for Html {
    fn from_iter<I: IntoIterator<Item = Html>>(parts: I) -> Self {
        parts.into_iter().fold(Self::default(), Add::add)
    }
}
