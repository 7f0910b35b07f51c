//! The interpreter's slow path: the ops, and the cases of ops, that warn, allocate or call out.
//!
//! The loop in `plain` runs only the common case of each op, so that it can keep all it needs in
//! the processor's registers. When it meets anything else, such as a `None`, an index out of bounds
//! or a replicated call, it stops before the op has had any effect. The op is then run here from
//! its beginning, with the whole VM at hand.
//!
//! So an op that gets here has often failed a test already, and is not tested again: `Div` comes
//! only with a divisor of zero. Of a fused op, just the first part is run, and the loop then goes
//! on with the other parts one by one.
//!
//! This file has calls, jumps and ops on values. `variables` has loads and stores, and `arrays` has
//! the ops that change a dynamic array's length.

mod arrays;
mod variables;

use super::{Frame, Host, Recorded, Runtime, StackCall, Vm, work};
use crate::heap::math::{Rotator, Vector};
use crate::heap::{ObjId, ObjectFlags, Str, Words};
use crate::schema::{Bytecode, FuncId, Op, Reg, SiteKind, Type};
use crate::source::Name;
use variables::Access;

/// Writing a float or a name as text is far slower than copying it.
const WORK_PER_FORMATTED_BYTE: usize = 60;

/// What the interpreter does after an op.
pub enum Next {
    /// It goes on with the following op.
    Go,
    /// It goes to that op. The function differs only if state code jumps to an inherited label.
    Jump(FuncId, u32),
    /// It enters a callee.
    Call(Frame),
    /// It leaves state code that has jumped to a missing label.
    Return,
}

/// The op that is being run, and the frame that it is in.
#[derive(Clone, Copy)]
struct OpContext<'a> {
    code: &'a Bytecode,
    frame: Frame,
}

impl OpContext<'_> {
    /// The op's index. The frame's `pc` has already moved past it.
    fn pc(&self) -> usize {
        self.frame.pc as usize - 1
    }

    /// Where a register of this frame is in the stack.
    fn stack_index(&self, register: Reg) -> usize {
        self.frame.base as usize + register as usize
    }

    fn site_kind(&self) -> SiteKind {
        self.code.sites[self.pc()].kind
    }

    /// The script's own words for the object or array, for a warning to quote.
    fn source_text(&self) -> &str {
        self.code.source.slice(self.code.sites[self.pc()].span)
    }

    /// The type of the value that the op works on, as the compiler has noted it.
    fn ty(&self) -> Type {
        self.code.site_type(self.pc())
    }
}

impl<H: Host> Vm<H> {
    /// Runs the op before the frame's `pc`.
    #[inline(never)]
    pub(super) fn run_slow(&mut self, runtime: &Runtime<H>, code: &Bytecode, frame: Frame) -> Next {
        let cx = OpContext { code, frame };
        let schema = &*runtime.program.schema;
        let this = frame.this;
        let call_of = |this: ObjId, function: FuncId, at: Reg, given: u16| StackCall {
            this,
            function,
            at: cx.stack_index(at),
            given,
            direct: false,
        };
        let look_up = |table: u32, slot: u16| schema.dispatch[table as usize + slot as usize];
        let call = match code.ops[cx.pc()].first() {
            Op::Call { at, given, direct, function } => {
                StackCall { direct, ..call_of(this, function, at, given) }
            }
            Op::CallOn { object, at, given, function } => {
                call_of(self.read_register(cx, object), function, at, given)
            }
            Op::CallVirtual { at, given, slot } => {
                call_of(this, look_up(self.heap.header(this).table, slot), at, given)
            }
            Op::CallVirtualOn { object, at, given, slot } => {
                let object = self.read_register(cx, object);
                call_of(object, look_up(self.heap.header(object).table, slot), at, given)
            }
            Op::CallGlobal { at, given, slot } => {
                call_of(this, look_up(schema[self.heap.class_of(this)].table, slot), at, given)
            }
            op => return self.run_jump_op(cx, op),
        };
        self.begin_call(call, true).map_or(Next::Go, Next::Call)
    }

    /// Runs an op that may jump, and passes any other on to [`Vm::run_variable_op`].
    #[inline(always)]
    fn run_jump_op(&mut self, cx: OpContext<'_>, op: Op) -> Next {
        let frame = cx.frame;
        match op {
            Op::Mark | Op::EndMark => {
                self.pass_mark(op);
                Next::Go
            }
            Op::Guard { object, at, width, to } => {
                if self.heap.is_live(self.read_register(cx, object)) {
                    return Next::Go;
                }
                self.warn_accessed_none(cx, Access::Read);
                self.stack[cx.stack_index(at)..][..width as usize].fill(0);
                Next::Jump(frame.function, to)
            }
            Op::JumpSameValue { a, b, when, to } => {
                let (a, b) = (&self.stack[cx.stack_index(a)..], &self.stack[cx.stack_index(b)..]);
                let mut work = 0;
                let is_taken = self.heap.same_value(cx.ty(), a, b, &mut work) == when;
                self.spend_work(work);
                if is_taken { self.jump(frame, to) } else { Next::Go }
            }
            Op::JumpSameText { a, b, when, to } => {
                let (a, b): (Str, Str) = (self.read_register(cx, a), self.read_register(cx, b));
                self.spend_work(work::of_bytes(self.heap.strings.get(a).len()));
                let is_taken = self.heap.strings.same(a, b) == when;
                if is_taken { self.jump(frame, to) } else { Next::Go }
            }
            Op::GotoLabel { name } => {
                let Some(label) = self.find_label(frame.this, self.read_register(cx, name)) else {
                    return Next::Return;
                };
                // The label may be in other code, so any such jump may close a loop.
                self.count_loop_round();
                Next::Jump(label.function, label.pc)
            }
            _ => {
                self.run_variable_op(cx, op);
                Next::Go
            }
        }
    }

    fn jump(&mut self, from: Frame, to: u32) -> Next {
        if to < from.pc {
            self.count_loop_round();
        }
        Next::Jump(from.function, to)
    }

    fn count_loop_round(&mut self) {
        self.budget.left.rounds -= 1;
        if self.budget.left.rounds < 0 {
            self.end_lap();
        }
    }

    /// Runs an op that is no call, jump, load or store.
    fn run_value_op(&mut self, cx: OpContext<'_>, op: Op) {
        match op {
            // The loop leaves this op only if the result would be too long.
            Op::Concat { .. } => self.out_of_memory(),
            Op::ToText { dst, src } => {
                let text = self.heap.cast_text(cx.ty(), &self.stack[cx.stack_index(src)..]);
                self.spend_work(WORK_PER_FORMATTED_BYTE * text.len());
                let text = self.heap.strings.add(&text);
                self.write_register(cx, dst, text);
            }
            Op::FromText { dst, src } => {
                let text = self.heap.strings.get(self.read_register(cx, src));
                let work = work::of_bytes(text.len());
                self.heap.cast_from_text(cx.ty(), text, &mut self.stack[cx.stack_index(dst)..]);
                self.spend_work(work);
            }
            Op::VectorToRotator { dst, src } => {
                let vector: Vector = self.read_register(cx, src);
                self.write_register(cx, dst, vector.rotation());
            }
            Op::RotatorToVector { dst, src } => {
                let [forward, _, _] = self.read_register::<Rotator>(cx, src).axes();
                self.write_register(cx, dst, Vector::rounded(forward));
            }
            Op::Unshare { reg } => {
                self.heap.unshare(cx.ty(), &mut self.stack[cx.stack_index(reg)..]);
            }
            Op::Div { dst, .. } => {
                self.warn(|_| "Divide by zero".to_owned());
                self.write_register(cx, dst, 0);
            }
            Op::Bound { dst, index, stride, len } => {
                let index: i32 = self.read_register(cx, index);
                if index as u32 >= len {
                    self.warn_out_of_bounds(cx, index, len);
                }
                self.write_register(cx, dst, index.clamp(0, len as i32 - 1) * i32::from(stride));
            }
            Op::Reach { array, index } => {
                self.grow_to_include(cx, array, self.read_register(cx, index));
            }
            Op::SetLength { array, src } => self.set_length(cx, array, self.read_register(cx, src)),
            Op::Insert { array, index, count } => {
                self.insert_elements(
                    cx,
                    array,
                    self.read_register(cx, index),
                    self.read_register(cx, count),
                );
            }
            Op::Remove { array, index, count } => {
                self.remove_elements(
                    cx,
                    array,
                    self.read_register(cx, index),
                    self.read_register(cx, count),
                );
            }
            Op::Refresh { object, hook } => {
                if let Some(object) = self.object_or_this(cx, object) {
                    self.refresh(object, hook);
                }
            }
            Op::Notify { object, hook } => {
                if let Some(object) = self.object_or_this(cx, object) {
                    self.notify(object, hook);
                }
            }
            Op::New { dst, at } => {
                let outer = self.read_register(cx, at);
                let name = self.read_register(cx, at + 1);
                let class = self.read_register(cx, at + 2);
                let object = self.new_object(outer, name, class);
                self.write_register(cx, dst, object);
            }
            Op::Record { src } => {
                let text = self.display_value(cx.ty(), &self.stack[cx.stack_index(src)..]);
                self.recorded.push(Recorded { span: cx.code.sites[cx.pc()].span, text });
            }
            // The loop leaves this op only in a chunk.
            Op::Probe { object, field, is_write: true } => {
                if let Some(object) = self.object_or_this(cx, object) {
                    self.note_write(object, field);
                }
            }
            Op::Constant { dst, index } => {
                let word = self.heap.make_constant(&cx.code.constants[index as usize]);
                self.stack[cx.stack_index(dst)] = word;
            }
            Op::AssertionFailed => self.fatal("Assertion failed"),
            Op::Broken => self.did_not_compile(),
            _ => unreachable!("{op:?} is run by the plain loop"),
        }
    }

    fn read_register<T: Words>(&self, cx: OpContext<'_>, register: Reg) -> T {
        T::read(&self.stack[cx.stack_index(register)..])
    }

    fn write_register<T: Words>(&mut self, cx: OpContext<'_>, register: Reg, value: T) {
        value.write(&mut self.stack[cx.stack_index(register)..]);
    }

    /// The object in a register, unless that is `None` or destroyed. No register means `self`.
    fn object_or_this(&self, cx: OpContext<'_>, object: Option<Reg>) -> Option<ObjId> {
        match object {
            Some(object) => self.heap.live(self.read_register(cx, object)),
            None => Some(cx.frame.this),
        }
    }

    /// The script's `new`. It gives `None` for an abstract class, and warns for an actor's.
    pub(super) fn new_object(&mut self, outer: ObjId, name: Str, class: ObjId) -> ObjId {
        let schema = &self.heap.schema;
        let Some(class) = self.heap.as_class(class).filter(|&class| schema.is_concrete(class))
        else {
            return ObjId::NONE;
        };
        if schema.is_actor(class) {
            self.warn(|heap| {
                let class = heap.schema.class_name(class);
                format!("'{class}' is an actor, which only Spawn can make")
            });
            return ObjId::NONE;
        }
        let name = if name == Str::default() {
            Name::NONE
        } else {
            self.heap.names.intern(self.heap.strings.get(name))
        };
        let object = self.heap.instantiate(class, outer, name, ObjectFlags::empty());
        self.load_object_settings(object);
        if let Some(created) = self.runtime.created {
            self.fire(object, created, ());
        }
        object
    }
}
