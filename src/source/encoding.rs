//! Decodes a file, however an editor has saved it.
//!
//! Scripts come in UTF-8, UTF-16 and Windows-1252, with or without a byte order mark, and with any
//! kind of line break. Every form gives the same text: its only line break is LF, and it ends in
//! exactly one.

/// The text of a file that holds `bytes`.
pub fn decode(bytes: &[u8]) -> String {
    let (encoding, mark_len) =
        encoding_rs::Encoding::for_bom(bytes).unwrap_or_else(|| (guess_encoding(bytes), 0));
    let mut body = &bytes[mark_len..];
    // Some tools append a NUL or a Ctrl-Z to mark the end. That is one byte, even in UTF-16.
    if !encoding.is_ascii_compatible()
        && body.len() % 2 == 1
        && matches!(body.last(), Some(0 | 0x1a))
    {
        body = &body[..body.len() - 1];
    }
    let (text, _) = encoding.decode_without_bom_handling(body);
    let text = text.trim_end_matches(['\0', '\x1a', '\r', '\n']);
    normalise_line_breaks(text)
}

/// Copies `text` with each CR LF and each lone CR as an LF, and with an LF at the end.
fn normalise_line_breaks(text: &str) -> String {
    let mut normalised = String::with_capacity(text.len() + 1);
    let mut rest = text;
    while let Some(at) = memchr::memchr(b'\r', rest.as_bytes()) {
        normalised.push_str(&rest[..at]);
        rest = &rest[at + 1..];
        if !rest.starts_with('\n') {
            normalised.push('\n');
        }
    }
    normalised.push_str(rest);
    normalised.push('\n');
    normalised
}

/// The encoding of a file with no byte order mark. Scripts start in ASCII, so UTF-16 shows as a
/// zero in every other byte. The last resort is Windows-1252, which has all of Latin-1's letters.
fn guess_encoding(bytes: &[u8]) -> &'static encoding_rs::Encoding {
    match bytes {
        [1..=255, 0, 1..=255, 0, ..] => encoding_rs::UTF_16LE,
        [0, 1..=255, 0, 1..=255, ..] => encoding_rs::UTF_16BE,
        _ if std::str::from_utf8(bytes).is_ok() => encoding_rs::UTF_8,
        _ => encoding_rs::WINDOWS_1252,
    }
}
