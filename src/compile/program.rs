//! The compiler's back end: from an [`Analysis`] without errors to a [`Program`] that can run.
//!
//! Each typed tree becomes bytecode, whose constants are then given a place in the heap that holds
//! the class defaults. That heap is the image from which every world starts.

use std::sync::{Arc, OnceLock};

use super::analysis::Analysis;
use super::borrow::guard_borrowed_functions;
use super::deferred::{DeferredBodies, Trees};
use super::emit::{self, CodeStyle, Counters};
use super::survey::Survey;
use super::tree::Tree;
use super::{Options, builtin, workers};
use crate::heap::Heap;
use crate::schema::{Bytecode, CallFlags, Counter, FuncId, FunctionKind, NamedLocal, Schema};
use crate::source::{Diagnostic, Map, tidy};

/// Compiled scripts, shared by every world that runs them. All that ever changes is that deferred
/// functions get their code.
pub struct Program {
    pub schema: Arc<Schema>,
    /// By [`FuncId`]. That of a deferred function is missing until [`Program::code`] asks for it.
    pub bodies: Vec<OnceLock<Bytecode>>,
    /// By [`FuncId`]: the [`CallFlags`] that the VM tests to see whether it can simply run a call.
    call_flags: Vec<u32>,
    /// What each world's heap starts as.
    pub image: Heap,
    /// The parameters and locals of each function, by [`FuncId`]. Only marked code has them.
    pub locals: Vec<Vec<NamedLocal>>,
    /// The places at which coverage counts, if that was asked for.
    pub counters: Vec<Counter>,
    /// What is known of the user's code, if the program is instrumented.
    pub survey: Survey,
    /// A digest of each class's source, once a handshake has needed them.
    pub digests: OnceLock<Vec<u64>>,
    deferred: DeferredBodies,
    style: CodeStyle,
}

impl Program {
    /// The code of a function. It is compiled now if it has been deferred until now.
    #[inline]
    pub fn code(&self, function: FuncId) -> &Bytecode {
        self.bodies[function.0 as usize].get_or_init(|| self.compile_deferred(function))
    }

    #[cold]
    fn compile_deferred(&self, id: FuncId) -> Bytecode {
        let (tree, cause) = self.deferred.check(&self.schema, id);
        let generator =
            CodeGenerator { schema: &self.schema, style: self.style, survey: &self.survey };
        let mut code = generator.function(id, &tree, None);
        code.error = code.error.or(cause.map(Box::new));
        self.image.link_known(&mut code);
        code
    }

    /// The code of all functions but those that are still deferred.
    #[cfg(any(feature = "dap", test))]
    pub fn compiled_code(&self) -> impl Iterator<Item = &Bytecode> {
        self.bodies.iter().filter_map(OnceLock::get)
    }

    #[inline]
    pub fn call_flags(&self, function: FuncId) -> u32 {
        self.call_flags[function.0 as usize]
    }

    #[inline]
    pub fn is_watched(&self, function: FuncId) -> bool {
        self.call_flags(function) & CallFlags::WATCHED != 0
    }

    /// Has the VM tell its host of each call of a function of that name.
    pub fn watch_calls(&mut self, name: &str) {
        let Some(name) = self.schema.names.find(name) else { return };
        for (function, flags) in self.schema.functions.iter().zip(&mut self.call_flags) {
            if function.name == name && function.kind == FunctionKind::Function {
                *flags |= CallFlags::SPECIAL | CallFlags::WATCHED;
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
    let Analysis { schema, mut trees, mut diagnostics, options, mut deferred, .. } = analysis;
    let mut image = analysis.defaults;
    let mut causes: Map<FuncId, Diagnostic> = analysis.hidden_errors;
    let mut changeable = Trees {
        schema: &schema,
        checked: &mut trees,
        deferred: &mut deferred,
        causes: &mut causes,
    };
    builtin::trace_events(&schema, &mut changeable);
    guard_borrowed_functions(&schema, &mut changeable);

    let survey = if options.instrument { Survey::new(&schema, &trees) } else { Survey::default() };
    let style = match (options.marks, options.unoptimised) {
        (true, _) => CodeStyle::Marked,
        (false, true) => CodeStyle::Unoptimised,
        (false, false) => CodeStyle::Optimised,
    };
    let mut locals = Vec::new();
    if options.marks {
        for (function, tree) in schema.functions.iter().zip(&trees) {
            locals.push(emit::named_locals(&schema, function, tree));
        }
    }
    let generator = CodeGenerator { schema: &schema, style, survey: &survey };
    let (emitted, counters) = generator.all_functions(trees, &deferred, options);

    let mut bodies = Vec::with_capacity(emitted.len());
    let mut is_whole = true;
    for (id, code) in (0..).map(FuncId).zip(emitted) {
        let Some(mut code) = code else {
            bodies.push(OnceLock::new());
            continue;
        };
        if let Some(error) = code.error.take_if(|_| schema[schema[id].class].own) {
            diagnostics.push(*error);
            is_whole = false;
        }
        code.error = code.error.or(causes.remove(&id).map(Box::new));
        image.link(&mut code);
        bodies.push(OnceLock::from(*code));
    }
    if !is_whole {
        tidy(&mut diagnostics);
        return (None, diagnostics);
    }
    image.seal();
    let call_flags = schema.functions.iter().map(|it| emit::call_flags(&schema, it)).collect();
    let digests = OnceLock::new();
    let program = Program {
        schema,
        bodies,
        call_flags,
        image,
        locals,
        counters,
        survey,
        digests,
        deferred,
        style,
    };
    (Some(program), diagnostics)
}

/// What the code of all functions of a program has in common.
#[derive(Clone, Copy)]
struct CodeGenerator<'a> {
    schema: &'a Schema,
    style: CodeStyle,
    survey: &'a Survey,
}

impl CodeGenerator<'_> {
    fn function(self, id: FuncId, tree: &Tree, counters: Option<Counters<'_>>) -> Bytecode {
        let CodeGenerator { schema, style, survey } = self;
        let source = &schema[schema[id].origin.source];
        emit::function(schema, &schema[id], tree, source, style, counters, survey)
    }

    /// The code of each function that is not deferred, and the counters of coverage in it.
    fn all_functions(
        self,
        trees: Vec<Tree>,
        deferred: &DeferredBodies,
        options: Options,
    ) -> (Vec<Option<Box<Bytecode>>>, Vec<Counter>) {
        // Counters are numbered as they are made, so the counted bodies are emitted on one thread.
        let mut counters = Vec::new();
        let mut jobs = Vec::with_capacity(trees.len());
        for (id, tree) in (0..).map(FuncId).zip(trees) {
            let mut counted = None;
            if let Some(detail) = options.coverage
                && self.schema.is_covered(&self.schema[id])
            {
                let counters = Counters { function: id, detail, all: &mut counters };
                counted = Some(Box::new(self.function(id, &tree, Some(counters))));
            }
            jobs.push((id, tree, counted));
        }
        let code = workers::map_in_order(jobs, options.helper_threads, |(id, tree, counted)| {
            if counted.is_some() || deferred.contains(id) {
                return counted;
            }
            Some(Box::new(self.function(id, &tree, None)))
        });
        (code, counters)
    }
}
