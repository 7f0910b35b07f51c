//! Puts the page together from its template, style sheet and scripts, and a run's data.
//!
//! Invariant: the data has no `<` when it reaches the page, so nothing that a script wrote can end
//! the element that holds it. The page's Content-Security-Policy names our own script and style by
//! their hashes, so no other script can run and nothing can be fetched.

const TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = concat!(
    "'use strict';\n",
    include_str!("model.js"),
    include_str!("filter.js"),
    include_str!("rows.js"),
    include_str!("draw.js"),
    include_str!("graph.js"),
    include_str!("details.js"),
    include_str!("state.js"),
    include_str!("header.js"),
    include_str!("labels.js"),
    include_str!("selection.js"),
    include_str!("pointer.js"),
    include_str!("keys.js"),
    include_str!("main.js"),
);

/// Makes the whole page, with `json` as its data.
pub fn assemble(json: &str) -> String {
    // A browser changes CRLF to LF before it hashes these, and a Windows checkout may have CRLF.
    let (style, script) = (STYLE.replace("\r\n", "\n"), SCRIPT.replace("\r\n", "\n"));
    let policy = format!(
        "default-src 'none'; script-src '{}'; style-src '{}'; base-uri 'none'; form-action 'none'; \
         require-trusted-types-for 'script'",
        policy_hash(&script),
        policy_hash(&style)
    );
    // The data goes in last, so that nothing in it is taken for a placeholder.
    TEMPLATE
        .replacen("{{policy}}", &policy, 1)
        .replacen("{{style}}", &style, 1)
        .replacen("{{script}}", &script, 1)
        .replacen("{{data}}", &json.replace('<', "\\u003c"), 1)
}

/// SHA-256 in base 64, which is how a Content-Security-Policy names an inline script or style.
fn policy_hash(text: &str) -> String {
    const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let mut hash = "sha256-".to_owned();
    for bytes in ring::digest::digest(&ring::digest::SHA256, text.as_bytes()).as_ref().chunks(3) {
        // Three bytes make four digits of six bits. A shorter last chunk is padded with `=`.
        let mut bits = 0;
        for (&byte, shift) in bytes.iter().zip([16, 8, 0]) {
            bits |= usize::from(byte) << shift;
        }
        for (place, shift) in [18, 12, 6, 0].into_iter().enumerate() {
            let digit = char::from(DIGITS[(bits >> shift) & 63]);
            hash.push(if place <= bytes.len() { digit } else { '=' });
        }
    }
    hash
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_policy_hash_of_no_text_is_the_known_one() {
        assert_eq!(policy_hash(""), "sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=");
    }
}
