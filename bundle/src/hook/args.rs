//! The arguments of `hookwright hook`.

use std::ffi::OsString;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hookwright_agents::settings::Scope;
use hookwright_schemas::Host;
use strum::VariantNames;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The agent that calls
    #[arg(long, value_parser = host_parser())]
    pub host: Host,
    /// The agent's name for the event, so that even an unreadable payload gets the right kind of answer
    #[arg(long, value_name = "NAME")]
    pub event: Option<String>,
    /// Where this entry is registered, so that an event delivered twice is acted on once
    #[arg(long)]
    pub scope: Option<Scope>,
}

pub fn host_parser() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::VARIANTS).try_map(|name| name.parse::<Host>())
}

impl Args {
    /// Reads the form that `install` registers. Anything else is left to clap.
    pub fn as_registered(words: impl Iterator<Item = OsString>) -> Option<Self> {
        let mut words = words.map(|word| word.into_string().unwrap_or_default());
        words.next().filter(|subcommand| subcommand == "hook")?;
        let (mut host, mut event, mut scope) = (None, None, None);
        while let Some(flag) = words.next() {
            let value = words.next()?;
            match flag.as_str() {
                "--host" => host = Some(value.parse().ok()?),
                "--event" => event = Some(value),
                "--scope" => scope = Some(Scope::from_str(&value, false).ok()?),
                _ => return None,
            }
        }
        Some(Self { host: host?, event, scope })
    }
}
