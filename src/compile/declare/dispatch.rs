//! Dispatch tables: one for each class, and one for each state that the class can be in.

use super::Declarer;
use crate::schema::{ClassId, FuncId, Schema};

impl Declarer<'_, '_> {
    pub(super) fn dispatch_tables(&mut self, class: ClassId) {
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
        let base = self.append_table(&table);
        self.schema[class].table = base;
        for index in 0..self.schema[class].states.len() {
            let schema = &self.schema;
            let chain: Vec<_> = schema.chain(Some(schema[class].states[index].0)).collect();
            let mut start = base;
            if chain.iter().any(|&state| !schema[state].functions.is_empty()) {
                let mut table = table.clone();
                fill(
                    schema,
                    &mut table,
                    chain.iter().rev().flat_map(|&state| schema[state].functions.values()),
                );
                start = self.append_table(&table);
            }
            self.schema[class].states[index].1 = start;
        }
    }

    fn append_table(&mut self, table: &[FuncId]) -> u32 {
        self.schema.dispatch.extend_from_slice(table);
        (self.schema.dispatch.len() - table.len()) as u32
    }
}

fn fill<'a>(schema: &Schema, table: &mut [FuncId], functions: impl Iterator<Item = &'a FuncId>) {
    for &function in functions {
        if let Some(slot) = schema[function].slot {
            table[slot as usize] = function;
        }
    }
}
