//! Decides which class, variable and line a finding is about, for the checks that share a rule.
//!
//! That choice matters twice. It is the finding's key, so it says which findings count as one. And
//! it says where an `// uscript: allow(...)` comment silences the finding.

use crate::explore::finding::Finding;
use crate::explore::recording::{ClientCopy, Recording};
use crate::schema::{ClassId, CodeSite, FieldId, Origin, StateId};
use crate::source::Code;
use crate::time::Time;
use crate::trace::ScriptPlace;

impl Recording {
    /// A finding about what the actors of a class do. Without a `place` it points at the class.
    pub(super) fn finding_of_class(
        &self,
        code: Code,
        copy: &ClientCopy,
        place: Option<&ScriptPlace>,
        time: Time,
        message: String,
    ) -> Finding {
        let schema = self.schema();
        let class = self.original_of(copy).class;
        let declaration = ScriptPlace::of(schema, schema[class].origin);
        let key = (schema.class_name(class), "");
        // Subclasses that inherit the code have the same bug.
        let function = place.and_then(|place| place.function);
        let subject = function.map_or(key.0.to_owned(), |id| schema.function_path(id));
        Finding::new(code, key, place.unwrap_or(&declaration), time, message)
            .allowable_at(schema, self.declarations_around(class, place))
            .about(format!("{} in {subject}", code.name()))
    }

    /// A finding about a variable. It blames the class that declares the variable if that is the
    /// user's, and otherwise the actor's own class.
    pub(super) fn finding_of_variable(
        &self,
        code: Code,
        copy: &ClientCopy,
        field: FieldId,
        place: &ScriptPlace,
        time: Time,
        message: String,
    ) -> Finding {
        let schema = self.schema();
        let class = self.original_of(copy).class;
        let subject = self.variable_path(field);
        // A mod that forgets one variable of a group has usually forgotten them all.
        let function = place.function.filter(|_| schema.foreign_engine);
        let group = function.map(|id| format!("{} in {}", code.name(), schema.function_path(id)));
        let field = &schema[field];
        let blamed = if schema[field.class].own { field.class } else { class };
        let key = (schema.class_name(blamed), schema.text(field.name));
        Finding::new(code, key, place, time, message)
            .allowable_at(schema, self.declarations_around(class, Some(place)))
            .about(group.unwrap_or(subject.clone()))
            .about(subject)
            .allowable_at(schema, [field.origin, schema[field.class].origin])
    }

    /// A variable with the class that declares it, as in `Door.bOpen`.
    pub(super) fn variable_path(&self, field: FieldId) -> String {
        let (schema, field) = (self.schema(), &self.schema()[field]);
        format!("{}.{}", schema.class_name(field.class), schema.text(field.name))
    }

    pub(super) fn place(&self, site: CodeSite) -> ScriptPlace {
        ScriptPlace::of_site(self.schema(), site)
    }

    /// Words such as "in `Door.Open`, line 12".
    pub(super) fn describe_site(&self, site: CodeSite) -> String {
        let function = self.schema().function_path(site.function);
        format!("in `{function}`, line {}", self.place(site).line())
    }

    /// The declarations of an actor's class, and of the function and the class that `place` is in.
    pub(super) fn declarations_around(
        &self,
        class: ClassId,
        place: Option<&ScriptPlace>,
    ) -> Vec<Origin> {
        let schema = self.schema();
        let mut origins = vec![schema[class].origin];
        if let Some(function) = place.and_then(|place| place.function) {
            origins.extend([schema[function].origin, schema[schema[function].class].origin]);
        }
        origins
    }

    /// Whether `place` is in a step or in one of the user's packages.
    pub(super) fn is_user_code(&self, place: &ScriptPlace) -> bool {
        let schema = self.schema();
        place.function.is_none_or(|function| schema[schema[function].class].own)
    }

    /// Words such as "in the state `Idle`".
    pub(super) fn describe_state(&self, state: Option<StateId>) -> String {
        let schema = self.schema();
        match state {
            Some(state) => format!("in the state `{}`", schema.text(schema[state].name)),
            None => "in no state".to_owned(),
        }
    }
}
