//! What the plain loop needs of each function in order to call it, or to return to it.
//!
//! The program has all that too, but a deferred function gets its code while other threads are
//! looking. Asking for it in each call and return makes calls up to a third slower. So a VM has a
//! plain table, and enters a deferred function there when it first calls it.

use std::sync::Arc;

use crate::compile::Program;
use crate::schema::{FuncId, Op};

#[derive(Clone)]
pub struct Callee {
    /// They are empty until the function has been entered.
    pub ops: Arc<[Op]>,
    /// Until then all are set, so that any call of it takes the slow path.
    pub call_flags: u32,
}

/// By [`FuncId`]. VMs share one table until they enter something.
#[derive(Clone)]
pub struct Callees(Arc<[Callee]>);

impl Callees {
    pub fn new(program: &Program) -> Callees {
        let missing = Callee { ops: Arc::default(), call_flags: u32::MAX };
        let callees = (0..).map(FuncId).zip(&program.bodies).map(|(id, body)| match body.get() {
            Some(code) => Callee { ops: code.ops.clone(), call_flags: program.call_flags(id) },
            None => missing.clone(),
        });
        Callees(callees.collect())
    }

    #[inline]
    pub fn as_slice(&self) -> &[Callee] {
        &self.0
    }

    /// Sees that the table has a function that is about to run. A chunk needs no entry.
    #[inline(always)]
    pub fn enter(&mut self, program: &Program, function: FuncId) {
        if self.0.get(function.0 as usize).is_some_and(|callee| callee.ops.is_empty()) {
            self.add(program, function);
        }
    }

    #[cold]
    fn add(&mut self, program: &Program, function: FuncId) {
        let (ops, call_flags) = (program.code(function).ops.clone(), program.call_flags(function));
        Arc::make_mut(&mut self.0)[function.0 as usize] = Callee { ops, call_flags };
    }
}
