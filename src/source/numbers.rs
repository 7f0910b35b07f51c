//! Reads the number at the start of a text, and ignores whatever follows it.
//!
//! Literals, default properties and casts from strings all use these functions, so that they agree.
//! An integer that is too large wraps around.

/// The value of a run of digits, modulo 2^32.
pub fn wrapping_int(digits: &str, radix: u32) -> i32 {
    let digits = digits.chars().map_while(|digit| digit.to_digit(radix));
    digits.fold(0u32, |value, digit| value.wrapping_mul(radix).wrapping_add(digit)) as i32
}

/// The longest number that `text` starts with, and its length: sign, digits, fraction, exponent.
pub fn leading_float(text: &str) -> Option<(f32, usize)> {
    let bytes = text.as_bytes();
    let digits =
        |from: usize| from + bytes[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let signed = |from: usize| from + usize::from(matches!(bytes.get(from), Some(b'+' | b'-')));
    let mut end = digits(signed(0));
    if bytes.get(end) == Some(&b'.') {
        end = digits(end + 1);
    }
    if matches!(bytes.get(end), Some(b'e' | b'E')) && digits(signed(end + 1)) > signed(end + 1) {
        end = digits(signed(end + 1));
    }
    Some((text[..end].parse().ok()?, end))
}

/// The integer that `text` starts with, modulo 2^32; 0 if there is none.
pub fn leading_int(text: &str) -> i32 {
    match text.strip_prefix('-') {
        Some(digits) => wrapping_int(digits, 10).wrapping_neg(),
        None => wrapping_int(text.strip_prefix('+').unwrap_or(text), 10),
    }
}
