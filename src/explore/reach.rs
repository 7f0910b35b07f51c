//! How much of the user's code a search has run, so that "no findings" cannot mislead.
//!
//! Menus are left out, since no code of a menu runs here.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::compile::Program;
use crate::schema::{ClassId, CounterKind, FuncId, Schema};
use crate::vm::CoverageCounts;

/// The class from which all of a game's menus and their parts descend.
const MENU_CLASS: &str = "XInterface.GUI";

/// The user's functions, and those of them that have run.
pub struct CodeReach {
    pub reached: usize,
    pub functions: usize,
    pub has_menus: bool,
    /// The classes with functions that never ran, those with the most first.
    pub gaps: Vec<ClassReach>,
}

pub struct ClassReach {
    pub class: ClassId,
    pub missed: usize,
    pub functions: usize,
}

pub fn is_menu(schema: &Schema, class: ClassId) -> bool {
    schema.descends_from(class, MENU_CLASS)
}

impl CodeReach {
    pub fn new(program: &Program, coverage: &CoverageCounts) -> CodeReach {
        let schema = &program.schema;
        // State code has a counter at each label.
        let mut has_run: BTreeMap<FuncId, bool> = BTreeMap::new();
        for (index, counter) in program.counters.iter().enumerate() {
            if counter.kind == CounterKind::Entry {
                *has_run.entry(counter.function).or_default() |= coverage.has_met(index);
            }
        }
        let mut classes: BTreeMap<ClassId, ClassReach> = BTreeMap::new();
        for (function, has_run) in has_run {
            let class = schema[function].class;
            let reach =
                classes.entry(class).or_insert(ClassReach { class, missed: 0, functions: 0 });
            reach.functions += 1;
            reach.missed += usize::from(!has_run);
        }
        let (menus, mut gaps): (Vec<_>, Vec<_>) =
            classes.into_values().partition(|reach| is_menu(schema, reach.class));
        let functions = gaps.iter().map(|reach| reach.functions).sum();
        let missed: usize = gaps.iter().map(|reach| reach.missed).sum();
        gaps.retain(|reach| reach.missed > 0);
        gaps.sort_by_key(|reach| Reverse(reach.missed));
        CodeReach { reached: functions - missed, functions, has_menus: !menus.is_empty(), gaps }
    }
}
