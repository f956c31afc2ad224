//! A graph as a Mermaid flowchart.

use hookwright_base::text;

use super::graph::Graph;
use super::similar::SIMILAR;

/// Notes are boxes and other nodes are rounded. Proposed and broken links are dotted.
pub fn render(graph: &Graph) -> String {
    let mut chart = String::from("flowchart LR\n");
    for (id, node) in &graph.nodes {
        let (open, close) = if node.is_note() { ('[', ']') } else { ('(', ')') };
        chart += &format!("  {}{open}{}{close}\n", name(id), quoted(&node.label));
    }
    for edge in &graph.edges {
        let arrow = if edge.kind == SIMILAR { "-.-" } else { "-->" };
        chart +=
            &format!("  {} {arrow}|{}| {}\n", name(&edge.from), quoted(&edge.kind), name(&edge.to));
    }
    for edge in &graph.broken {
        let missing = format!("{}({})", name(&format!("missing {}", edge.to)), quoted(&edge.to));
        chart += &format!("  {} -.->|\"broken\"| {missing}\n", name(&edge.from));
    }
    chart
}

fn name(id: &str) -> String {
    format!("n{}", &text::digest(id)[..10])
}

/// Mermaid reads HTML, Markdown, maths and directives even within quotes, but not in entity codes.
fn quoted(text: &str) -> String {
    let spell = |c: char| {
        if c.is_ascii_punctuation() && !"-.,/'?!".contains(c) || c.is_control() {
            format!("#{};", u32::from(c))
        } else {
            c.to_string()
        }
    };
    format!(
        "\"{}\"",
        if text.is_empty() { " ".into() } else { text.chars().map(spell).collect::<String>() }
    )
}
