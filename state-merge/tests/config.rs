//! Tests of method selection by settings.

use state_merge::{Config, Method, MethodSettings};

#[test]
fn first_setting_selects_method_and_others_are_reported() {
    let mut config = Config::default();
    let unused_settings = config.apply_settings(MethodSettings {
        k: Some(3),
        score: None,
        alpha: Some(0.1),
    });
    assert_eq!((config.method, config.k), (Method::KTails, 3));
    let warnings: Vec<_> = unused_settings
        .iter()
        .map(|setting| setting.format_warning(setting.name))
        .collect();
    assert_eq!(
        warnings,
        ["alpha is a setting of alergia, so k-tails ignores it"]
    );
}

#[test]
fn setting_does_not_override_explicit_method() {
    let mut config = Config::from(Method::Rpni);
    let unused_settings = config.apply_settings(MethodSettings {
        k: Some(3),
        ..Default::default()
    });
    assert_eq!((config.method, unused_settings.len()), (Method::Rpni, 1));
}
