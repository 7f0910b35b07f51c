//! Replication blocks: which rule each variable and function travels by.

use super::{BodySyntax, Declarer, Part};
use crate::compile::references::Declaration;
use crate::schema::{ClassId, Flags, FunctionKind, Rule, RuleId, Type};
use crate::source::{Code, Name, did_you_mean};
use crate::syntax::ast::{Decl, Ident};

impl Declarer<'_, '_> {
    pub(super) fn replication(&mut self, class: ClassId) {
        for (part, decl) in self.decls(class) {
            let Decl::Replication(statements) = decl else { continue };
            for statement in statements {
                let name = Ident { name: Name::REPLICATION, span: statement.condition.span };
                let mut condition =
                    Self::hidden_function(part, name, FunctionKind::Condition, Type::Bool);
                condition.flags |= Flags::SIMULATED;
                let condition =
                    self.push_function(condition, BodySyntax::Condition(&statement.condition));
                self.schema.rules.push(Rule { reliable: statement.reliable, condition });
                let rule = RuleId(self.schema.rules.len() as u32 - 1);
                statement.names.iter().for_each(|&word| self.replicate(part, word, rule));
            }
        }
        // An override travels as what it overrides. This class's functions are the last ones, and
        // each comes after any that it overrides.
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

    fn replicate(&mut self, part: Part, word: Ident, rule: RuleId) {
        let (schema, class, spelling) = (&self.schema, part.class, self.spelling(part, word));
        let field = schema.find_field(class, word.name).map(|field| (field, schema[field].class));
        let function = schema.find_function(class, word.name).map(|function| {
            // Stand-ins of state functions are no declarations.
            let bases =
                std::iter::successors(Some(function), |&function| schema[function].overrides);
            let first = bases
                .filter(|&base| schema[schema[base].class].functions.get(&word.name) == Some(&base))
                .last();
            (function, schema[first.unwrap_or(function)].class)
        });
        let (known, problem) = match (field, function) {
            (Some((field, owner)), _) if owner == class => {
                self.refer(part, word, Declaration::Field(field));
                (self.schema[field].rule.replace(rule), None)
            }
            (_, Some((function, owner))) if owner == class => {
                let is_predicted = schema[function].flags.contains(Flags::PREDICTED);
                self.refer(part, word, Declaration::Function(function));
                (
                    self.schema[function].rule.replace(rule),
                    is_predicted.then(|| "is `predicted`, and so travels by itself".to_owned()),
                )
            }
            (Some((_, owner)), _) | (_, Some((_, owner))) => (
                None,
                Some(format!(
                    "belongs to `{}`, which alone can replicate it",
                    schema.class_name(owner)
                )),
            ),
            (None, None) => {
                let own = schema[class].members.keys().chain(schema[class].functions.keys());
                let help = did_you_mean(&spelling, own.map(|&name| schema.text(name)));
                let message = format!(
                    "`{}` declares no variable or function `{spelling}`",
                    schema.class_name(class)
                );
                return self.scope(part).unknown(Code::BadReplication, word, message, help);
            }
        };
        if let Some(problem) = problem
            .or(known.map(|_| "is already replicated".to_owned()))
            .filter(|_| part.flags.is_empty())
        {
            self.error(part, Code::BadReplication, word.span, format!("`{spelling}` {problem}"));
        }
    }
}
