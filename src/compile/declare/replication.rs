//! Replication blocks: gives each listed variable and function the rule of its statement.
//!
//! A statement becomes a `Rule`, and its condition a hidden function that the engine calls. Only
//! the class that first declares a member can list it, and an override inherits the rule.

use super::{BodySyntax, ClassFile, Declarer};
use crate::compile::references::Declaration;
use crate::schema::{ClassId, Flags, FuncId, FunctionKind, Rule, RuleId, Schema, Type};
use crate::source::{Code, Name, did_you_mean};
use crate::syntax::ast::{Decl, Ident};

impl Declarer<'_, '_> {
    pub(super) fn declare_replication(&mut self, class: ClassId) {
        for (file, decl) in self.decls(class) {
            let Decl::Replication(statements) = decl else { continue };
            for statement in statements {
                let name = Ident { name: Name::REPLICATION, span: statement.condition.span };
                let mut condition =
                    Self::hidden_function(file, name, FunctionKind::Condition, Type::Bool);
                condition.flags |= Flags::SIMULATED;
                let condition =
                    self.push_function(condition, BodySyntax::Condition(&statement.condition));
                self.schema.rules.push(Rule { reliable: statement.reliable, condition });
                let rule = RuleId(self.schema.rules.len() as u32 - 1);
                for &word in &statement.names {
                    self.replicate(file, word, rule);
                }
            }
        }
        self.inherit_rules(class);
    }

    /// Gives each override in `class` the rule of the function that it overrides.
    ///
    /// This class's functions are the last ones in the schema, and each comes after any that it
    /// overrides, so one pass over them is enough.
    fn inherit_rules(&mut self, class: ClassId) {
        let schema = &mut self.schema;
        let first = schema
            .functions
            .iter()
            .rposition(|function| function.class != class)
            .map_or(0, |index| index + 1);
        for index in first..schema.functions.len() {
            if let Some(base) = schema.functions[index].overrides {
                schema.functions[index].rule = schema.functions[index].rule.or(schema[base].rule);
            }
        }
    }

    /// Gives `rule` to the variable or function that `word` names, or reports why it cannot.
    fn replicate(&mut self, file: ClassFile, word: Ident, rule: RuleId) {
        let schema = &self.schema;
        let class = file.class;
        let field = schema.find_field(class, word.name);
        let function = schema.find_function(class, word.name);
        let field_owner = field.map(|field| schema[field].class);
        let function_owner = function.map(|id| first_declaring_class(schema, id, word.name));

        if let Some(field) = field
            && field_owner == Some(class)
        {
            self.refer(file, word, Declaration::Field(field));
            let earlier_rule = self.schema[field].rule.replace(rule);
            if earlier_rule.is_some() {
                self.report_bad_listing(file, word, "is already replicated");
            }
        } else if let Some(function) = function
            && function_owner == Some(class)
        {
            self.refer(file, word, Declaration::Function(function));
            let earlier_rule = self.schema[function].rule.replace(rule);
            if self.schema[function].flags.contains(Flags::PREDICTED) {
                self.report_bad_listing(file, word, "is `predicted`, and so travels by itself");
            } else if earlier_rule.is_some() {
                self.report_bad_listing(file, word, "is already replicated");
            }
        } else if let Some(owner) = field_owner.or(function_owner) {
            let owner = schema.class_name(owner);
            let problem = format!("belongs to `{owner}`, which alone can replicate it");
            self.report_bad_listing(file, word, &problem);
        } else {
            let spelling = self.spelling(file, word);
            let own = schema[class].members.keys().chain(schema[class].functions.keys());
            let help = did_you_mean(&spelling, own.map(|&name| schema.text(name)));
            let class_name = schema.class_name(class);
            let message = format!("`{class_name}` declares no variable or function `{spelling}`");
            self.scope(file).unknown(Code::BadReplication, word, message, help);
        }
    }

    /// Reports a name in a replication block, unless the block is in one of our additions.
    fn report_bad_listing(&mut self, file: ClassFile, word: Ident, problem: &str) {
        if !file.is_addition() {
            let message = format!("`{}` {problem}", self.spelling(file, word));
            self.error(file, Code::BadReplication, word.span, message);
        }
    }
}

/// The class with the first declaration of `function` outside any state. A stand-in does not count:
/// it is among the functions that are overridden, but not in its class's table of names.
fn first_declaring_class(schema: &Schema, function: FuncId, name: Name) -> ClassId {
    let overridden = std::iter::successors(Some(function), |&id| schema[id].overrides);
    let is_declared = |id: &FuncId| schema[schema[*id].class].functions.get(&name) == Some(id);
    let first = overridden.filter(is_declared).last().unwrap_or(function);
    schema[first].class
}
