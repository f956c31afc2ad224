//! A message's content, which every agent writes as a string or as a list of blocks.

use serde::de::{self, IgnoredAny};
use serde::{Deserialize, Deserializer};

use crate::event::is_generated;

#[derive(Debug, Default)]
pub struct Content {
    texts: Vec<String>,
    pub is_list: bool,
    /// The text beside one of these is the tool's, while that beside a `tool_result` is a person's.
    has_function_response: bool,
    pub has_tool_result: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Block {
    #[serde(rename = "type")]
    kind: Option<String>,
    text: Option<String>,
    #[serde(default)]
    thought: bool,
    function_response: Option<IgnoredAny>,
}

impl Content {
    pub fn text(&self) -> String {
        self.texts.join("\n")
    }

    /// The blocks that a person typed, each passed through `unwrap` first.
    pub fn typed(&self, unwrap: impl Fn(&str) -> String) -> String {
        if self.has_function_response {
            return String::new();
        }
        let texts = self.texts.iter().map(|text| unwrap(text));
        texts.filter(|text| !is_generated(text)).collect::<Vec<_>>().join("\n")
    }
}

// An untagged enum would copy every tool result before dropping it.
impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Visitor)
    }
}

struct Visitor;

impl<'de> de::Visitor<'de> for Visitor {
    type Value = Content;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a string or a list of blocks")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Content, E> {
        Ok(Content { texts: vec![text.to_owned()], ..Content::default() })
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut blocks: A) -> Result<Content, A::Error> {
        let mut content = Content { is_list: true, ..Content::default() };
        while let Some(block) = blocks.next_element::<Block>()? {
            let kind = block.kind.as_deref().unwrap_or("text");
            content.has_tool_result |= kind == "tool_result";
            content.has_function_response |= block.function_response.is_some();
            let is_prose = matches!(kind, "text" | "input_text" | "output_text") && !block.thought;
            if is_prose {
                content.texts.extend(block.text);
            }
        }
        Ok(content)
    }
}
