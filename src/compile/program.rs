//! The compiler's back end: from an [`Analysis`] without errors to a [`Program`] that can run.
//!
//! Each typed tree becomes bytecode, whose constants are then given a place in the heap that holds
//! the class defaults. That heap is the image from which every world starts.

use std::sync::{Arc, Mutex, OnceLock};

use super::analysis::Analysis;
use super::borrow::guard_borrowed_functions;
use super::emit::{self, CodeStyle, Counters};
use super::survey::Survey;
use super::{builtin, workers};
use crate::heap::Heap;
use crate::schema::{Bytecode, CallFlags, Counter, FuncId, FunctionKind, NamedLocal, Schema};
use crate::source::{Diagnostic, Map, tidy};

/// Compiled scripts. Immutable, and shared by every world that runs them.
pub struct Program {
    pub schema: Arc<Schema>,
    /// By [`FuncId`].
    pub code: Vec<Bytecode>,
    /// What each world's heap starts as.
    pub image: Heap,
    /// Why each function that did not compile is a fault to run.
    pub errors: Map<FuncId, Diagnostic>,
    /// The parameters and locals of each function, by [`FuncId`]. Only marked code has them.
    pub locals: Vec<Vec<NamedLocal>>,
    /// The places at which coverage counts, if that was asked for.
    pub counters: Vec<Counter>,
    /// What is known of the user's code, if the program is instrumented.
    pub survey: Survey,
    /// A digest of each class's source, once a handshake has needed them.
    pub digests: OnceLock<Vec<u64>>,
}

impl Program {
    #[inline]
    pub fn is_watched(&self, function: FuncId) -> bool {
        self.code[function.0 as usize].call_flags & CallFlags::WATCHED != 0
    }

    /// Has the VM tell its host of each call of a function of that name.
    pub fn watch_calls(&mut self, name: &str) {
        let Some(name) = self.schema.names.find(name) else { return };
        for (function, code) in self.schema.functions.iter().zip(&mut self.code) {
            if function.name == name && function.kind == FunctionKind::Function {
                code.call_flags |= CallFlags::SPECIAL | CallFlags::WATCHED;
            }
        }
    }
}

/// Turns an analysis into a program. It fails if the analysis has errors, or if a function of the
/// user's needs more registers than there are. Either way it gives all the diagnostics.
pub fn emit(analysis: Analysis) -> (Option<Program>, Vec<Diagnostic>) {
    if analysis.has_errors() {
        return (None, analysis.diagnostics);
    }
    let Analysis { schema, mut trees, mut diagnostics, options, .. } = analysis;
    let mut image = analysis.defaults;
    let mut errors = analysis.hidden_errors;
    builtin::trace_events(&schema, &mut trees);
    guard_borrowed_functions(&schema, &mut trees);

    let survey = if options.instrument { Survey::new(&schema, &trees) } else { Survey::default() };

    let style = match (options.marks, options.unoptimised) {
        (true, _) => CodeStyle::Marked,
        (false, true) => CodeStyle::Unoptimised,
        (false, false) => CodeStyle::Optimised,
    };
    // Counters are numbered as they are made, so only one thread gives the same numbers each time.
    let helpers = if options.coverage { 0 } else { options.helper_threads };
    let counters = Mutex::new(Vec::new());
    let bodies = (0..).map(FuncId).zip(trees).collect();
    let emitted = workers::map_in_order(bodies, helpers, |(id, tree)| {
        let function = &schema[id];
        let source = &schema[function.origin.source];
        let is_counted = options.coverage && schema.is_covered(function);
        let mut all = is_counted.then(|| counters.lock().expect("no other thread counts"));
        let counters = all.as_deref_mut().map(|all| Counters { function: id, all });
        let (bytecode, error) =
            emit::function(&schema, function, &tree, source, style, counters, &survey);
        let locals = options.marks.then(|| emit::named_locals(&schema, function, &tree));
        (id, bytecode, error, locals)
    });
    let counters = counters.into_inner().expect("no other thread counts");

    let mut code = Vec::with_capacity(emitted.len());
    let mut locals = Vec::new();
    let mut is_whole = true;
    for (id, mut bytecode, error, its_locals) in emitted {
        match error {
            Some(error) if schema[schema[id].class].own => {
                diagnostics.push(error);
                is_whole = false;
            }
            Some(error) => _ = errors.insert(id, error),
            None => {}
        }
        image.link(&mut bytecode);
        code.push(bytecode);
        locals.extend(its_locals);
    }
    if !is_whole {
        tidy(&mut diagnostics);
        return (None, diagnostics);
    }
    image.seal();
    let digests = OnceLock::new();
    (Some(Program { schema, code, image, errors, locals, counters, survey, digests }), diagnostics)
}
