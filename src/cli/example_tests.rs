//! The manual's command lines, against the real parser.

use super::args::Cli;
use clap::Parser;

#[test]
fn every_command_in_the_docs_parses() {
    let pages = ["*.md", "*/*.md"].map(|pattern| glob::glob(&format!("{}/{pattern}", env!("CARGO_MANIFEST_DIR"))));
    let mut commands = 0;
    for page in pages.into_iter().flat_map(Result::unwrap).map(Result::unwrap) {
        let text = std::fs::read_to_string(&page).unwrap().replace("\\\n", " ");
        let blocks = text.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
        for line in blocks.flat_map(str::lines).filter(|line| line.starts_with("floe ")) {
            let words = shlex::split(line).unwrap().into_iter().take_while(|word| !word.starts_with(['|', '>', '&']));
            if let Err(error) = Cli::try_parse_from(words) {
                assert!(!error.use_stderr(), "{}: {line}\n{error}", page.display());
            }
            commands += 1;
        }
    }
    assert!(commands > 20);
}
