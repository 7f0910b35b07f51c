//! What `explore` needs to know of the user's code before it runs any.
//!
//! Bytecode has lost most of what a reader of the script would see, so this is taken from the typed
//! trees. `flows` works out what each assigned or passed value is made from, which lets a finding
//! name its cause. `clues` collects what the code looks for and compares with, from which the
//! autopilot makes its maps and its commands.
//!
//! Only an instrumented program is surveyed, and only the user's functions.

mod clues;
mod flows;

use std::collections::{BTreeMap, BTreeSet};

pub use flows::{Flow, ValueSources, is_local_member};

use super::tree::Tree;
use crate::schema::{ClassId, CodeSite, FieldId, FuncId, Schema};
use crate::source::{Map, Set};

#[derive(Default)]
pub struct Survey {
    /// By the name of the variable that is assigned, or of the function that is called.
    pub flows: Map<CodeSite, Flow>,
    /// The variables that some flow starts from.
    pub input_fields: Set<FieldId>,
    /// The variables that the user's code mentions.
    pub used_fields: Set<FieldId>,
    pub bodies: BTreeMap<FuncId, BodyClues>,
    /// The classes that the code names in a literal or in a string, and so may spawn.
    pub named_classes: BTreeSet<ClassId>,
    /// The classes whose actors it searches the level for, or casts to.
    pub sought_classes: BTreeSet<ClassId>,
    /// The variables that hold the `Tag` in such a search, each with the class that is sought.
    pub tag_variables: BTreeMap<FieldId, ClassId>,
    /// The numbers that each variable is compared with.
    pub thresholds: Map<FieldId, Vec<f32>>,
    /// The names of the options that it looks for in an address.
    pub options: BTreeSet<String>,
}

/// What one function mentions.
#[derive(Default)]
pub struct BodyClues {
    /// The functions that it calls, as they are declared for the type of their object.
    pub callees: BTreeSet<FuncId>,
    pub written: BTreeSet<FieldId>,
    /// The strings and names that it compares with, or searches for.
    pub words: BTreeSet<String>,
    /// The whole numbers that it compares with.
    pub numbers: BTreeSet<i32>,
}

impl Survey {
    /// `trees` is by [`FuncId`].
    pub fn new(schema: &Schema, trees: &[Tree]) -> Survey {
        let own: Vec<(FuncId, &Tree)> = (0..)
            .map(FuncId)
            .zip(trees)
            .filter(|&(id, _)| schema.is_covered(&schema[id]))
            .collect();
        let mut survey = Survey { flows: flows::trace(schema, &own), ..Survey::default() };
        for flow in survey.flows.values() {
            survey.input_fields.extend(flow.fields());
        }
        for &(id, tree) in &own {
            clues::collect(schema, id, tree, &mut survey);
        }
        survey
    }

    /// The flow at the first of `sites`, with each parameter replaced by what the calls at the
    /// further sites pass.
    pub fn flow_through(&self, sites: &[CodeSite]) -> Flow {
        let mut flows = sites.iter().map_while(|site| self.flows.get(site));
        let Some(first) = flows.next() else { return Flow::default() };
        let (mut value, mut control) = (first.value.clone(), first.control.clone());
        for call in flows {
            value.bind(&call.arguments);
            control.bind(&call.arguments);
        }
        Flow { value, control, arguments: Vec::new() }
    }

    /// A function of the user's and those of the user's that it calls, up to `depth` calls away.
    /// The nearest come first.
    pub fn reached_from(&self, function: FuncId, depth: usize) -> Vec<(FuncId, &BodyClues)> {
        let mut reached = Vec::from_iter(self.bodies.get(&function).map(|body| (function, body)));
        let mut seen = Set::from_iter([function]);
        let mut done = 0;
        for _ in 0..depth {
            let level = done..reached.len();
            done = level.end;
            for index in level {
                let (_, caller) = reached[index];
                for &callee in &caller.callees {
                    if let Some(body) = self.bodies.get(&callee).filter(|_| seen.insert(callee)) {
                        reached.push((callee, body));
                    }
                }
            }
        }
        reached
    }
}
