//! The natives for strings.
//!
//! Positions and lengths count characters, not bytes, and only ASCII letters have a case. A
//! position outside the string is no fault: the result is as much of the string as exists.
//!
//! Most of these take just the [`Strings`], so that the interpreter can call them without leaving
//! its loop. They cannot reach the budget, and pay for long inputs with
//! [`Strings::charge_for_read`].

use std::cmp::Ordering;

use super::Named;
use crate::heap::{ArrayId, LENGTH_MAX, ObjId, Str, Strings};
use crate::schema::Element;
use crate::vm::{Host, Natives, Out, Vm};

/// Decoding a character and folding its case takes as long as comparing so many bytes.
const BYTES_PER_DECODED_CHARACTER: usize = 80;

/// The work of each part that `Split` makes, and of each match that `Repl` replaces.
const WORK_PER_MATCH: usize = 40;

pub fn register<H: Host>(natives: &mut Natives<H>) {
    let orders: [Named<Ordering, bool>; 4] = [
        ("<", Ordering::is_lt),
        ("<=", Ordering::is_le),
        (">", Ordering::is_gt),
        (">=", Ordering::is_ge),
    ];
    for (symbol, holds) in orders {
        natives.add(symbol, move |strings: &mut Strings, a: Str, b: Str| {
            strings.charge_for_read(strings.len(a).min(strings.len(b)));
            holds(strings.get(a).cmp(strings.get(b)))
        });
    }
    natives.add("~=", |strings: &mut Strings, a: Str, b: Str| {
        if strings.len(a) == strings.len(b) {
            strings.charge_for_read(strings.len(a));
        }
        strings.get(a).eq_ignore_ascii_case(strings.get(b))
    });
    natives.add("-=", |vm: &mut Vm<H>, _: ObjId, target: Out<Str>, unwanted: Str| {
        let rest = replace(vm, target.get(vm), unwanted, Str::default(), true);
        target.set(vm, rest);
        rest
    });
    natives.add("StrCmp", compare);

    natives.add("Len", |strings: &mut Strings, string: Str| strings.len(string) as i32);
    natives.add("InStr", |strings: &mut Strings, string: Str, part: Str| {
        strings.find(string, part).map_or(-1, |at| at as i32)
    });
    natives.add("Left", |strings: &mut Strings, string: Str, count: i32| {
        strings.substring(string, 0..count.into())
    });
    natives.add("Right", |strings: &mut Strings, string: Str, count: i32| {
        let len = strings.len(string) as i64;
        strings.substring(string, len - i64::from(count)..len)
    });
    natives.add("Mid", |strings: &mut Strings, string: Str, start: i32, count: Option<i32>| {
        let start = i64::from(start);
        let end = count.map_or(i64::MAX, |count| start + i64::from(count));
        strings.substring(string, start..end)
    });
    natives.add("Caps", |strings: &mut Strings, string: Str| {
        strings.edited_copy(string, str::make_ascii_uppercase)
    });
    natives.add("Locs", |strings: &mut Strings, string: Str| {
        strings.edited_copy(string, str::make_ascii_lowercase)
    });
    natives.add("Chr", |strings: &mut Strings, code: i32| {
        // The original's characters have 16 bits, and a zero ends its strings.
        let character = char::from_u32(code as u32 & 0xFFFF).filter(|&character| character != '\0');
        strings.build(|text| text.extend(character))
    });
    natives.add("Asc", |strings: &mut Strings, string: Str| {
        strings.get(string).chars().next().map_or(0, |first| first as i32)
    });
    natives.add(
        "Eval",
        |test: bool, if_true: Str, if_false: Str| if test { if_true } else { if_false },
    );

    natives.add("Divide", divide);
    natives.add("Split", split);
    natives.add("Repl", |vm: &mut Vm<H>, _: ObjId, string, wanted, with, is_case_sensitive| {
        replace(vm, string, wanted, with, is_case_sensitive)
    });
}

/// Orders the first `count` characters of two strings, or all if `count` is not positive. Returns
/// -1, 0 or 1.
fn compare(strings: &mut Strings, a: Str, b: Str, count: i32, is_case_sensitive: bool) -> i32 {
    let count = if count > 0 { count as usize } else { usize::MAX };
    let fold = |letter: char| if is_case_sensitive { letter } else { letter.to_ascii_lowercase() };
    let characters = |string: Str| strings.get(string).chars().take(count).map(fold);
    let alike = characters(a).zip(characters(b)).take_while(|(a, b)| a == b).count();
    let order = characters(a).nth(alike).cmp(&characters(b).nth(alike));
    strings.charge_for_read(alike * BYTES_PER_DECODED_CHARACTER);
    order as i32
}

/// Cuts a string in two at the first `divider`. Returns false, and sets nothing, if there is none.
fn divide<H: Host>(
    vm: &mut Vm<H>,
    _: ObjId,
    string: Str,
    divider: Str,
    left: Out<Str>,
    right: Out<Str>,
) -> bool {
    let strings = &mut vm.heap.strings;
    let Some(start) = strings.find(string, divider) else { return false };
    let end = start + strings.len(divider);
    let before = strings.substring(string, 0..start as i64);
    let after = strings.substring(string, end as i64..i64::MAX);
    left.set(vm, before);
    right.set(vm, after);
    true
}

/// Cuts a string at every `divider`, and returns the number of parts. An empty string has none.
fn split<H: Host>(vm: &mut Vm<H>, _: ObjId, string: Str, divider: Str, parts: Out<ArrayId>) -> i32 {
    let strings = &mut vm.heap.strings;
    let words: Vec<u32> = match (strings.len(string), strings.len(divider)) {
        (0, _) => Vec::new(),
        (_, 0) => vec![string.0],
        _ => strings.split(string, divider).into_iter().map(|part| part.0).collect(),
    };
    let count = words.len();
    vm.charge_work(vm.heap.strings.len(string) / 4 + count * WORK_PER_MATCH);
    let array = vm.heap.new_array(Element::String, count, words);
    parts.set(vm, array);
    count as i32
}

/// Replaces every match, left to right, without looking at what it has put in.
fn replace<H: Host>(
    vm: &mut Vm<H>,
    string: Str,
    wanted: Str,
    with: Str,
    is_case_sensitive: bool,
) -> Str {
    let strings = &vm.heap.strings;
    let fold = |string: Str| {
        if is_case_sensitive {
            strings.get(string).to_owned()
        } else {
            strings.get(string).to_ascii_lowercase()
        }
    };
    if strings.len(wanted) == 0 {
        return string;
    }
    // Folding keeps the length of each character, so offsets in the copy hold for the original.
    let (searched, pattern) = (fold(string), fold(wanted));
    let count = searched.matches(&pattern).count();
    vm.charge_work(2 * (searched.len() + pattern.len()) + (count + 4) * WORK_PER_MATCH);
    let strings = &vm.heap.strings;
    if strings.len(string) - count * strings.len(wanted) + count * strings.len(with) > LENGTH_MAX {
        vm.out_of_memory();
        return string;
    }
    let text = strings.get(string);
    let mut result = String::new();
    let mut done = 0;
    for (at, _) in searched.match_indices(&pattern) {
        result.extend([&text[done..at], strings.get(with)]);
        done = at + pattern.len();
    }
    result.push_str(&text[done..]);
    vm.heap.strings.add(&result)
}
