//! Parses times, delays and losses, which a scenario file and the command's flags write alike.
//!
//! A failure is a [`BadValue`], which keeps what is wrong apart from how to mend it. The file's
//! reader makes a diagnostic of the two parts, and a flag prints them on one line.

use std::fmt;

use crate::time::Time;

/// The longest time that a scenario may name, which is about three years.
const SECONDS_MAX: f64 = 1e8;

/// A delay without a unit that is longer than this was surely meant as milliseconds.
const PLAUSIBLE_DELAY_MAX: Time = Time::millis(2000);

/// The longest that a link may hold a packet.
const DELAY_MAX: Time = Time::millis(60_000);

/// Why some text is not a valid value.
#[derive(Debug)]
pub struct BadValue {
    pub message: String,
    /// What to write instead, as a clause in lower case without a full stop.
    pub help: Option<String>,
}

impl BadValue {
    pub fn new(message: String) -> BadValue {
        BadValue { message, help: None }
    }

    pub fn with_help(self, help: impl Into<String>) -> BadValue {
        BadValue { help: Some(help.into()), ..self }
    }

    /// The help as a sentence of its own, which is how a diagnostic shows it.
    pub fn help_sentence(&self) -> Option<String> {
        let mut letters = self.help.as_ref()?.chars();
        let initial = letters.next()?.to_uppercase();
        Some(format!("{initial}{}.", letters.as_str()))
    }
}

impl fmt::Display for BadValue {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.help {
            Some(help) => write!(out, "{}: {help}", self.message),
            None => out.write_str(&self.message),
        }
    }
}

impl std::error::Error for BadValue {}

/// Parses seconds, or a number with a unit. The time may be negative.
pub fn parse_signed_time(text: &str) -> Result<Time, BadValue> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let (Ok(number), Some(scale)) = (number.trim().parse::<f64>(), seconds_in(unit)) else {
        return Err(BadValue::new(format!("`{text}` is not a time"))
            .with_help("write seconds, as in 1.5, or give a unit, as in \"50ms\""));
    };
    let seconds = number * scale;
    if seconds.abs() <= SECONDS_MAX {
        return Ok(Time::from_seconds(seconds));
    }
    Err(BadValue::new(format!("`{text}` is too long"))
        .with_help(format!("the most is {SECONDS_MAX} seconds")))
}

fn seconds_in(unit: &str) -> Option<f64> {
    match unit.to_lowercase().as_str() {
        "" | "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
        "ms" | "msec" => Some(1e-3),
        "us" | "µs" => Some(1e-6),
        "m" | "min" | "mins" | "minute" | "minutes" => Some(60.0),
        "h" | "hour" | "hours" => Some(3600.0),
        _ => None,
    }
}

/// Parses a time that must not be negative.
pub fn parse_time(text: &str) -> Result<Time, BadValue> {
    let time = parse_signed_time(text)?;
    if time < Time::ZERO {
        return Err(BadValue::new(format!("`{text}` is negative, and must be 0 or more")));
    }
    Ok(time)
}

/// Parses a latency or a jitter. A long one needs a unit, since `50` is a slip for `"50ms"`.
pub fn parse_delay(text: &str) -> Result<Time, BadValue> {
    let delay = parse_time(text)?;
    let has_unit = text.trim_end().ends_with(char::is_alphabetic);
    if delay > PLAUSIBLE_DELAY_MAX && !has_unit {
        let message = format!("a time without a unit is in seconds, so this is {text} seconds");
        let help = format!("for milliseconds write \"{text}ms\", or \"{text}s\" if you mean it");
        return Err(BadValue::new(message).with_help(help));
    }
    if delay > DELAY_MAX {
        let most = DELAY_MAX.seconds();
        return Err(BadValue::new(format!("a packet is delayed by at most {most} seconds")));
    }
    Ok(delay)
}

/// Parses the share of packets that a link loses: a number from 0 to 1, or a percentage.
pub fn parse_loss(text: &str) -> Result<f64, BadValue> {
    let (number, whole) = match text.trim().strip_suffix('%') {
        Some(percent) => (percent, 100.0),
        None => (text, 1.0),
    };
    match number.trim().parse::<f64>() {
        Ok(number) if (0.0..=1.0).contains(&(number / whole)) => Ok(number / whole),
        _ => Err(BadValue::new(format!("`{text}` is not a loss"))
            .with_help("write a number from 0 to 1, as in 0.05, or a percentage, as in \"5%\"")),
    }
}
