//! Makes a well-typed program from a seed, by filling in the forms of `grammar`.
//!
//! A program is a function `Run`, which logs its variables as it goes, and a function `Helper` with
//! parameters of all kinds, which `Run` calls.

use std::sync::Arc;

use super::grammar::{
    CALLS, CHOICES, LITERALS, LOOPS, ORDERS, OTHER_VARIABLES, OTHERS_SHOWN, SIMPLE_STATEMENTS,
    SORTS, Sort,
};
use crate::source::Source;
use crate::vm::Random;

const EXPRESSION_DEPTH_MAX: u32 = 4;

/// How deep choices and loops nest. Each level has a counter.
const STATEMENT_DEPTH_MAX: usize = 2;

/// Where the variables of `Run` are.
#[derive(Clone, Copy, Debug)]
pub enum Storage {
    Locals,
    Members,
    /// Members of another actor.
    Remote,
}

impl Storage {
    pub const ALL: [Storage; 3] = [Storage::Locals, Storage::Members, Storage::Remote];
}

/// One program, which can be written out with its variables in any [`Storage`].
pub struct Generated {
    seed: u64,
    /// The whole text of `Helper`.
    helper: String,
    /// The statements of `Run`, with `#` before each variable.
    body: String,
}

impl Generated {
    pub fn new(seed: u64) -> Generated {
        let mut generator = Generator {
            random: Random::new(seed),
            parameters: None,
            nesting: 0,
            is_in_loop: false,
            labels: 0,
        };
        let helper = generator.helper();
        let mut body =
            generator.fill("#P = First; #A[2] = 5; #Table.Length = 2; #N.Recs.Length = 2;", 0);
        for _ in 0..4 {
            body += &(generator.block() + &generator.block() + &log_all_variables());
        }
        Generated { seed, helper, body }
    }

    /// The class that has `Helper`.
    pub fn parent(&self) -> Arc<Source> {
        let name = format!("Parent{}", self.seed);
        Source::new(format!("{name}.uc"), format!("class {name} extends Base;\n{}", self.helper))
    }

    pub fn class_name(&self, storage: Storage) -> String {
        format!("{storage:?}{}", self.seed)
    }

    /// The class that has `Run`. Each statement is on the same line in every storage.
    pub fn class(&self, storage: Storage) -> Arc<Source> {
        let name = self.class_name(storage);
        let holder = self.class_name(Storage::Members);
        let (members, locals) = match storage {
            Storage::Locals => (String::new(), declarations("local", &[])),
            Storage::Members => (declarations("var", &[]), String::new()),
            Storage::Remote => {
                (String::new(), format!("local {holder} Box; Box = Spawn(class'{holder}');"))
            }
        };
        let prefix = if matches!(storage, Storage::Remote) { "Box." } else { "" };
        let body = self.body.replace('#', prefix);
        let seed = self.seed;
        let text = format!(
            "class {name} extends Parent{seed}; {members}\nfunction Run() {{ {locals}\n{body}}}"
        );
        Source::new(format!("{name}.uc"), text)
    }
}

/// Declares all variables but the `parameters`, on one line.
fn declarations(keyword: &str, parameters: &[HelperParameter]) -> String {
    let mut text = String::new();
    for sort in SORTS {
        for variable in sort.variables {
            if !parameters.iter().any(|parameter| parameter.name == *variable) {
                text += &format!("{keyword} {} {variable}; ", sort.ty);
            }
        }
    }
    for variable in OTHER_VARIABLES {
        text += &format!("{keyword} {variable}; ");
    }
    text
}

/// Writes a statement that logs the value of every variable.
fn log_all_variables() -> String {
    let mut text = String::new();
    for sort in SORTS {
        for variable in sort.variables {
            text += &format!(
                "\" {variable}=\" $ {} $ ",
                sort.shown.replace('_', &format!("#{variable}"))
            );
        }
    }
    format!("Log({text}\" \" $ {OTHERS_SHOWN});\n")
}

/// A variable that `Helper` takes as a parameter, and does not declare as a local.
#[derive(Clone)]
struct HelperParameter {
    name: &'static str,
    sort: &'static Sort,
    modifier: &'static str,
}

struct Generator {
    random: Random,
    /// The parameters of `Helper`. They are set only once it is written, so it never calls itself.
    parameters: Option<Vec<HelperParameter>>,
    /// How many choices and loops are around the statement.
    nesting: usize,
    is_in_loop: bool,
    /// How many labels have been made, which numbers the next one.
    labels: u32,
}

impl Generator {
    fn one_in(&mut self, count: i32) -> bool {
        self.random.below(count) == 0
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.below(items.len() as i32) as usize]
    }

    /// Writes `Helper`, with a random choice of the variables as its parameters.
    fn helper(&mut self) -> String {
        let mut parameters = Vec::new();
        for sort in SORTS {
            for &name in sort.variables {
                if self.one_in(4) && parameters.len() < 8 {
                    parameters.push(HelperParameter {
                        name,
                        sort,
                        modifier: self.pick(&["", "out", "out", "optional"]),
                    });
                }
            }
        }
        let list: Vec<String> = parameters
            .iter()
            .map(|HelperParameter { name, sort, modifier }| {
                format!("{modifier} {} {name}", sort.ty)
            })
            .collect();
        let locals = declarations("local", &parameters);
        let body = self.fill("<Block>return <Int>;", 0);
        self.parameters = Some(parameters);
        format!("function int Helper({}) {{ {locals}{}\n}}", list.join(", "), body.replace('#', ""))
    }

    fn helper_call(&mut self, depth: u32) -> String {
        let Some(parameters) = self.parameters.clone() else { return "Next()".to_owned() };
        let mut arguments = Vec::new();
        for HelperParameter { sort, modifier, .. } in parameters {
            arguments.push(match modifier {
                "out" => self.place(sort, depth),
                "optional" if self.one_in(2) => String::new(),
                _ => self.value(sort, depth),
            });
        }
        format!("Helper({})", arguments.join(",").trim_end_matches(','))
    }

    /// Writes a few statements, on lines of their own.
    fn block(&mut self) -> String {
        let mut text = String::from("\n");
        for _ in 0..=self.random.below(4) {
            text += &(self.statement() + "\n");
        }
        text
    }

    fn statement(&mut self) -> String {
        if self.nesting == STATEMENT_DEPTH_MAX || !self.one_in(3) {
            let form = self.pick(SIMPLE_STATEMENTS);
            let depth = self.random.below(3) as u32;
            return self.fill(form, depth);
        }
        let forms = self.pick(&[CHOICES, LOOPS]);
        self.labels += 1;
        let form = self.pick(forms).replace('%', &format!("#C{}", self.nesting));
        let form = form.replace('?', &format!("Label{}", self.labels));
        self.nesting += 1;
        let text = self.fill(&form, 1);
        self.nesting -= 1;
        text
    }

    fn loop_body(&mut self) -> String {
        let was_in_loop = std::mem::replace(&mut self.is_in_loop, true);
        let body = self.block();
        self.is_in_loop = was_in_loop;
        body
    }

    /// Writes an expression of `sort` that can be assigned.
    fn place(&mut self, sort: &Sort, depth: u32) -> String {
        if sort.places.is_empty() || depth > EXPRESSION_DEPTH_MAX || self.one_in(2) {
            // The first variable is favoured, so that the places of one statement often overlap.
            let other = self.pick(sort.variables);
            return format!("#{}", self.pick(&[sort.variables[0], other]));
        }
        let form = self.pick(sort.places);
        self.fill(form, depth + 1)
    }

    /// Writes any expression of `sort`.
    fn value(&mut self, sort: &Sort, depth: u32) -> String {
        if self.one_in(3) {
            return self.place(sort, depth);
        }
        let form =
            if depth < EXPRESSION_DEPTH_MAX { self.pick(sort.values) } else { sort.values[0] };
        self.fill(form, depth + 1)
    }

    /// Replaces each hole of a form. A `<` that no name and `>` follow is an operator.
    fn fill(&mut self, form: &str, depth: u32) -> String {
        let mut pieces = form.split('<');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let is_hole =
                piece.starts_with(|first: char| first == '&' || first.is_ascii_uppercase());
            match piece.split_once('>').filter(|_| is_hole) {
                Some((hole, rest)) => text += &(self.hole(hole, depth) + rest),
                None => text += &format!("<{piece}"),
            }
        }
        text
    }

    /// Writes what stands for `<hole>` in a form.
    fn hole(&mut self, hole: &str, depth: u32) -> String {
        let sort =
            |name: &str| SORTS.iter().find(|sort| sort.name == name).expect("each hole has a sort");
        let form = match hole {
            "Block" => return self.block(),
            "Body" => return self.loop_body(),
            "Helper" => return self.helper_call(depth + 1),
            "Order" => return self.pick(ORDERS).to_owned(),
            "Literal" => self.pick(LITERALS),
            "Counter" => self.pick(&["#C0", "#C1"]),
            "Call" => self.pick(CALLS),
            "Exit" if self.is_in_loop => {
                self.pick(&["if (<Bool>) break;", "if (<Bool>) continue;"])
            }
            "Exit" if self.parameters.is_none() => "if (<Bool>) return <Int>;",
            "Exit" => "Next();",
            _ => {
                return match hole.strip_prefix('&') {
                    Some(name) => self.place(sort(name), depth),
                    None => self.value(sort(hole), depth),
                };
            }
        };
        self.fill(form, depth)
    }
}
