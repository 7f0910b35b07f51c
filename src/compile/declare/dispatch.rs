//! Dispatch tables: one for each class, and one for each state that the class can be in.
//!
//! A table has one function for each slot of the class. It starts as a copy of the parent's table,
//! and a state's starts as a copy of the class's. Then each declaration overwrites its slot. All
//! tables lie end to end in `Schema::dispatch`, and are known by the index at which they start.

use super::Declarer;
use crate::schema::{ClassId, FuncId, Schema};

impl Declarer<'_, '_> {
    pub(super) fn build_dispatch_tables(&mut self, class: ClassId) {
        let schema = &self.schema;
        let mut table = match schema[class].parent.map(|parent| &schema[parent]) {
            Some(parent) => {
                schema.dispatch[parent.table as usize..][..parent.slots as usize].to_vec()
            }
            None => Vec::new(),
        };
        table.resize(schema[class].slots as usize, FuncId(0));
        fill(schema, &mut table, self.stand_ins[class.0 as usize].values().flatten());
        fill(schema, &mut table, schema[class].functions.values());
        let class_start = self.append_table(&table);
        self.schema[class].table = class_start;

        for index in 0..self.schema[class].states.len() {
            let schema = &self.schema;
            let (state, _) = schema[class].states[index];
            let chain: Vec<_> = schema.chain(Some(state)).collect();
            // A state that overrides nothing shares the table of its class.
            let start = if chain.iter().all(|&state| schema[state].functions.is_empty()) {
                class_start
            } else {
                let mut state_table = table.clone();
                // The most derived state comes last, so that its functions win.
                for &state in chain.iter().rev() {
                    fill(schema, &mut state_table, schema[state].functions.values());
                }
                self.append_table(&state_table)
            };
            self.schema[class].states[index] = (state, start);
        }
    }

    /// Stores a table, and returns the index at which it starts.
    fn append_table(&mut self, table: &[FuncId]) -> u32 {
        self.schema.dispatch.extend_from_slice(table);
        (self.schema.dispatch.len() - table.len()) as u32
    }
}

/// Puts each function in its slot. One without a slot is called directly, not through a table.
fn fill<'a>(schema: &Schema, table: &mut [FuncId], functions: impl Iterator<Item = &'a FuncId>) {
    for &function in functions {
        if let Some(slot) = schema[function].slot {
            table[slot as usize] = function;
        }
    }
}
