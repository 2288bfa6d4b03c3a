//! The locations of statelearn and its peers, and the command that starts each.

use std::os::unix::fs::symlink;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const JAVA_DRIVER: &str = include_str!("../drivers/LearnLibDriver.java");
const PYTHON_DRIVER: &str = include_str!("../drivers/python_driver.py");

#[derive(clap::Args)]
pub(crate) struct ToolLocations {
    /// The program to measure [default: the one built with this program]
    #[arg(long)]
    statelearn: Option<PathBuf>,
    /// A directory with the `flexfringe` program and its `ini` directory
    #[arg(long)]
    flexfringe: Option<PathBuf>,
    /// A Java class path that contains LearnLib, as absolute paths
    #[arg(long)]
    learnlib: Option<String>,
    /// A Python that has AALpy or pm4py installed
    #[arg(long)]
    python: Option<PathBuf>,
}

/// A tool's name, and the arguments that it expands to.
pub(crate) type Tool = (&'static str, Vec<String>);

impl ToolLocations {
    /// Makes every available tool runnable from `directory`, and prints the peers that are missing.
    pub(crate) fn install_tools(&self, directory: &Path) -> Result<Vec<Tool>> {
        let current_executable = env::current_exe()?;
        let default_binary = current_executable.with_file_name("../statelearn");
        create_symlink(
            self.statelearn.as_ref().unwrap_or(&default_binary),
            directory,
            "statelearn",
        )?;
        create_symlink(&current_executable, directory, "bench")?;
        let mut tools = vec![
            define_tool("statelearn", &["./statelearn"]),
            define_tool("library", &["./bench", "library"]),
        ];
        if let Some(home) = &self.flexfringe {
            create_symlink(home, directory, "flexfringe")?;
            tools.push(define_tool("FlexFringe", &["flexfringe/flexfringe"]));
        }
        if let Some(class_path) = &self.learnlib {
            fs::write(directory.join("LearnLibDriver.java"), JAVA_DRIVER)?;
            let mut javac = Command::new("javac");
            javac.args(["-cp", class_path, "LearnLibDriver.java"]);
            let compiled = javac.current_dir(directory).status()?.success();
            ensure!(compiled, "the driver does not compile against {class_path}");
            let class_path = format!("{class_path}:.");
            tools.push(define_tool(
                "LearnLib",
                &["java", "-cp", &class_path, "LearnLibDriver"],
            ));
        }
        if let Some(python) = &self.python {
            fs::write(directory.join("python_driver.py"), PYTHON_DRIVER)?;
            let python = path::absolute(python)?.display().to_string();
            for name in ["AALpy", "pm4py"] {
                let mut import = Command::new(&python);
                import.args(["-c", &format!("import {}", name.to_lowercase())]);
                if import
                    .stdout(Stdio::null())
                    .stderr(Stdio::null())
                    .status()?
                    .success()
                {
                    tools.push(define_tool(name, &[&python, "python_driver.py"]));
                }
            }
        }
        for peer in ["FlexFringe", "LearnLib", "AALpy", "pm4py"] {
            if tools.iter().all(|tool| tool.0 != peer) {
                println!("{peer} is not installed.");
            }
        }
        Ok(tools)
    }
}

/// Links `target` as `name` inside `directory`, so that commands need no quoting.
pub(crate) fn create_symlink(target: &Path, directory: &Path, name: &str) -> Result<()> {
    ensure!(target.exists(), "{} does not exist", target.display());
    symlink(path::absolute(target)?, directory.join(name))
        .with_context(|| format!("cannot create a symlink to {}", target.display()))
}

fn define_tool(name: &'static str, arguments: &[&str]) -> Tool {
    (
        name,
        arguments.iter().map(|&word| word.to_owned()).collect(),
    )
}
