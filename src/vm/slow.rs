//! The ops, and the cases of ops, that warn, allocate or call out.

use super::{Call, Frame, Host, Observation, Recorded, Runtime, Vm, work};
use crate::heap::math::{Rotator, Vector};
use crate::heap::{ArrayId, ObjId, ObjectFlags, Str, Words};
use crate::schema::{Address, Bytecode, FuncId, Op, Reg, Root, SiteKind, Type};
use crate::source::Name;

/// Writing a float or a name as text is far slower than copying it.
const WORK_PER_FORMATTED_BYTE: usize = 60;

/// What the interpreter does after an op.
pub enum Next {
    Go,
    Jump(FuncId, u32),
    Call(Frame),
    /// Only state code returns from here.
    Return,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Read,
    Write,
    /// A write that creates an element past the end.
    Grow,
}

/// Where the words of a place are.
#[derive(Clone, Copy)]
enum Spot {
    Stack(usize),
    Object(usize),
    Array(ArrayId, usize),
}

/// The op that is being run.
#[derive(Clone, Copy)]
struct Step<'a> {
    code: &'a Bytecode,
    frame: Frame,
}

impl Step<'_> {
    fn pc(&self) -> usize {
        self.frame.pc as usize - 1
    }

    fn at(&self, register: Reg) -> usize {
        self.frame.base as usize + register as usize
    }

    fn kind(&self) -> SiteKind {
        self.code.sites[self.pc()].kind
    }

    /// What a warning calls the object or array.
    fn word(&self) -> &str {
        self.code.source.slice(self.code.sites[self.pc()].span)
    }

    fn ty(&self) -> Type {
        self.code.site_type(self.pc())
    }
}

impl<H: Host> Vm<H> {
    /// Runs the op before the frame's `pc`.
    #[inline(never)]
    pub(super) fn run_slow(&mut self, runtime: &Runtime<H>, code: &Bytecode, frame: Frame) -> Next {
        let step = Step { code, frame };
        let (schema, this) = (&*runtime.program.schema, frame.this);
        let fixed = |root: Root, offset: u32, width: u16| Address {
            root,
            offset,
            index: None,
            width: width.into(),
        };
        let element = |array: Reg, index: Reg, offset: u16, width: u16| {
            fixed(Root::Element { array, index }, offset.into(), width)
        };
        let virtual_call = |vm: &Self,
                            table: fn(&Self, ObjId) -> u32,
                            this: ObjId,
                            at: Reg,
                            given: u16,
                            slot: u16| Call {
            this,
            function: schema.dispatch[table(vm, this) as usize + slot as usize],
            at: step.at(at),
            given,
            direct: false,
        };
        let state_table = |vm: &Self, object: ObjId| vm.heap.header(object).table;
        let call = match code.ops[step.pc()].first() {
            Op::Call { at, given, direct, function } => {
                Call { this, function, at: step.at(at), given, direct }
            }
            Op::CallOn { object, at, given, function } => Call {
                this: self.read(step, object),
                function,
                at: step.at(at),
                given,
                direct: false,
            },
            Op::CallVirtual { at, given, slot } => {
                virtual_call(self, state_table, this, at, given, slot)
            }
            Op::CallVirtualOn { object, at, given, slot } => {
                virtual_call(self, state_table, self.read(step, object), at, given, slot)
            }
            Op::CallGlobal { at, given, slot } => virtual_call(
                self,
                |vm, object| vm.schema()[vm.heap.class_of(object)].table,
                this,
                at,
                given,
                slot,
            ),

            Op::Guard { object, .. } if self.heap.is_live(self.read(step, object)) => {
                return Next::Go;
            }
            Op::Guard { at, width, to, .. } => {
                self.accessed_none(step, Access::Read);
                self.stack[step.at(at)..][..width as usize].fill(0);
                return Next::Jump(frame.function, to);
            }
            Op::JumpSameValue { a, b, when, to } => {
                let (a, b, mut work) = (&self.stack[step.at(a)..], &self.stack[step.at(b)..], 0);
                let is_taken = self.heap.same_value_counting(step.ty(), a, b, &mut work) == when;
                self.spend_work(work);
                return if is_taken { self.jump(frame, frame.function, to) } else { Next::Go };
            }
            Op::JumpSameText { a, b, when, to } => {
                let (a, b): (Str, Str) = (self.read(step, a), self.read(step, b));
                self.spend_work(work::of_bytes(self.heap.strings.get(a).len()));
                let is_taken = self.heap.strings.same(a, b) == when;
                return if is_taken { self.jump(frame, frame.function, to) } else { Next::Go };
            }
            Op::GotoLabel { name } => {
                let Some(position) = self.find_label(this, self.read(step, name)) else {
                    return Next::Return;
                };
                return self.jump(Frame { pc: u32::MAX, ..frame }, position.function, position.pc);
            }

            op => {
                match op {
                    Op::GetSelf { dst, offset } => {
                        self.load(step, fixed(Root::This, offset, 1), dst)
                    }
                    Op::SetSelf { src, offset } => {
                        self.store(step, fixed(Root::This, offset, 1), src, Access::Write)
                    }
                    Op::SetSelfWide { src, width, offset } => {
                        self.store(step, fixed(Root::This, offset, width), src, Access::Write)
                    }
                    Op::GetField { dst, object, offset } => {
                        self.load(step, fixed(Root::Object(object), offset, 1), dst)
                    }
                    Op::SetField { src, object, offset } => {
                        self.store(step, fixed(Root::Object(object), offset, 1), src, Access::Write)
                    }
                    Op::GetFieldWide { dst, object, width, offset } => {
                        self.load(step, fixed(Root::Object(object), offset, width), dst)
                    }
                    Op::SetFieldWide { src, object, width, offset } => self.store(
                        step,
                        fixed(Root::Object(object), offset, width),
                        src,
                        Access::Write,
                    ),
                    Op::GetElement { dst, array, index } => {
                        self.load(step, element(array, index, 0, 1), dst)
                    }
                    Op::SetElement { src, array, index } => {
                        self.store(step, element(array, index, 0, 1), src, Access::Grow)
                    }
                    Op::GetPart { dst, array, index, offset, width } => {
                        self.load(step, element(array, index, offset, width), dst)
                    }
                    Op::SetPart { src, array, index, offset, width, grow } => {
                        self.store(
                            step,
                            element(array, index, offset, width),
                            src,
                            if grow { Access::Grow } else { Access::Write },
                        );
                    }
                    Op::Load { dst, address } => {
                        self.load(step, code.addresses[address as usize], dst)
                    }
                    Op::Store { src, address } => {
                        self.store(step, code.addresses[address as usize], src, Access::Write)
                    }
                    Op::Own { dst, address } => {
                        self.own(step, code.addresses[address as usize], dst)
                    }
                    Op::OwnSelf { dst, offset } => {
                        self.own(step, fixed(Root::This, offset, 1), dst)
                    }
                    _ => self.run_value_op(step, op),
                }
                return Next::Go;
            }
        };
        self.begin_call(call, true).map_or(Next::Go, Next::Call)
    }

    fn run_value_op(&mut self, step: Step<'_>, op: Op) {
        match op {
            Op::Word { dst, value } => self.write(step, dst, value as i32),
            Op::Concat { .. } => self.out_of_memory(),
            Op::ToText { dst, src } => {
                let text = self.heap.cast_text(step.ty(), &self.stack[step.at(src)..]);
                self.spend_work(WORK_PER_FORMATTED_BYTE * text.len());
                let text = self.heap.strings.add(&text);
                self.write(step, dst, text);
            }
            Op::FromText { dst, src } => {
                let text = self.heap.strings.get(self.read(step, src));
                let work = work::of_bytes(text.len());
                self.heap.cast_from_text(step.ty(), text, &mut self.stack[step.at(dst)..]);
                self.spend_work(work);
            }
            Op::VectorToRotator { dst, src } => {
                self.write(step, dst, self.read::<Vector>(step, src).rotation())
            }
            Op::RotatorToVector { dst, src } => {
                self.write(step, dst, Vector::rounded(self.read::<Rotator>(step, src).axes()[0]))
            }
            Op::Unshare { reg } => self.heap.unshare(step.ty(), &mut self.stack[step.at(reg)..]),
            Op::Div { dst, .. } => {
                self.warn(|_| "Divide by zero".to_owned());
                self.write(step, dst, 0);
            }
            Op::Bound { dst, index, stride, len } => {
                let index: i32 = self.read(step, index);
                if index as u32 >= len {
                    self.out_of_bounds(step, index, len);
                }
                self.write(step, dst, index.clamp(0, len as i32 - 1) * i32::from(stride));
            }
            Op::Reach { array, index } => _ = self.reach(step, array, self.read(step, index)),
            Op::SetLength { array, src } => {
                let len = self.read::<i32>(step, src).max(0) as usize;
                if self
                    .owned_array(step, array)
                    .is_some_and(|array| self.heap.arrays.resize(array, len).is_err())
                {
                    self.out_of_memory();
                }
            }
            Op::Insert { array, index, count } => {
                self.splice(step, true, array, self.read(step, index), self.read(step, count))
            }
            Op::Remove { array, index, count } => {
                self.splice(step, false, array, self.read(step, index), self.read(step, count))
            }
            Op::Refresh { object, hook } => {
                self.hooked(step, object).into_iter().for_each(|object| self.refresh(object, hook))
            }
            Op::Notify { object, hook } => {
                self.hooked(step, object).into_iter().for_each(|object| self.notify(object, hook))
            }
            Op::New { dst, at } => {
                let object = self.new_object(
                    self.read(step, at),
                    self.read(step, at + 1),
                    self.read(step, at + 2),
                );
                self.write(step, dst, object);
            }
            Op::Record { src } => {
                let text = self.show(step.ty(), &self.stack[step.at(src)..]);
                self.recorded.push(Recorded { span: step.code.sites[step.pc()].span, text });
            }
            Op::Probe { object, field, is_write } => {
                if let Some(actor) = self.hooked(step, object) {
                    self.observe(|_| {
                        if is_write {
                            Observation::Wrote(actor, field)
                        } else {
                            Observation::Read(actor, field)
                        }
                    });
                }
            }
            Op::AssertionFailed => self.fatal("Assertion failed"),
            Op::Broken => self.did_not_compile(),
            _ => unreachable!("{op:?} is run by the plain loop, or replaced by linking"),
        }
    }

    fn read<T: Words>(&self, step: Step<'_>, register: Reg) -> T {
        T::read(&self.stack[step.at(register)..])
    }

    fn write<T: Words>(&mut self, step: Step<'_>, register: Reg, value: T) {
        value.write(&mut self.stack[step.at(register)..]);
    }

    fn jump(&mut self, from: Frame, function: FuncId, to: u32) -> Next {
        self.budget.left.rounds -= i64::from(to < from.pc);
        if self.budget.left.rounds < 0 {
            self.end_lap();
        }
        Next::Jump(function, to)
    }

    fn hooked(&self, step: Step<'_>, object: Option<Reg>) -> Option<ObjId> {
        object.map_or(Some(step.frame.this), |object| self.heap.live(self.read(step, object)))
    }

    fn new_object(&mut self, outer: ObjId, name: Str, class: ObjId) -> ObjId {
        let schema = &self.heap.schema;
        let Some(class) = self.heap.as_class(class).filter(|&class| schema.is_concrete(class))
        else {
            return ObjId::NONE;
        };
        if schema.is_actor(class) {
            self.warn(|heap| {
                format!(
                    "'{}' is an actor, which only Spawn can make",
                    heap.schema.class_name(class)
                )
            });
            return ObjId::NONE;
        }
        let name = if name == Str::default() {
            Name::NONE
        } else {
            self.heap.names.intern(self.heap.strings.get(name))
        };
        let object = self.heap.instantiate(class, outer, name, ObjectFlags::empty());
        if let Some(created) = self.runtime.created {
            self.fire(object, created, ());
        }
        object
    }

    fn accessed_none(&mut self, step: Step<'_>, access: Access) {
        match step.kind() {
            SiteKind::Quiet => return,
            SiteKind::ClassContext => {
                self.warn(|_| format!("Accessed null class context '{}'", step.word()))
            }
            SiteKind::Borrowed => {
                return self.warn(|_| {
                    format!("Accessed '{}' through Super of an unrelated class", step.word())
                });
            }
            SiteKind::Plain | SiteKind::ResultUsed => {
                self.warn(|_| format!("Accessed None '{}'", step.word()))
            }
        }
        if access != Access::Read {
            self.warn(|_| "Attempt to assign variable through None".to_owned());
        }
    }

    fn out_of_bounds(&mut self, step: Step<'_>, index: i32, len: u32) {
        if step.kind() != SiteKind::Quiet {
            self.warn(|_| {
                format!("Accessed array '{}' out of bounds ({index}/{len})", step.word())
            });
        }
    }

    /// Finds a place. `None`, after any warning, if there is no such place.
    fn locate(&mut self, step: Step<'_>, address: Address, access: Access) -> Option<Spot> {
        let offset =
            (address.offset + address.index.map_or(0, |index| self.stack[step.at(index)])) as usize;
        let object = match address.root {
            Root::Frame => return Some(Spot::Stack(step.at(0) + offset)),
            Root::This => step.frame.this,
            Root::Object(object) if self.heap.is_live(self.read(step, object)) => {
                self.read(step, object)
            }
            Root::Object(_) => {
                self.accessed_none(step, access);
                return None;
            }
            Root::Element { array, index } => {
                let index: i32 = self.read(step, index);
                if access == Access::Grow && !self.reach(step, array, index) {
                    return None;
                }
                let id: ArrayId = self.read(step, array);
                let (len, stride) = (self.heap.arrays[id].len, self.heap.arrays[id].stride);
                if index as u32 >= len {
                    (id != ArrayId::VOID).then(|| self.out_of_bounds(step, index, len));
                    return None;
                }
                return Some(Spot::Array(id, index as usize * stride as usize + offset));
            }
        };
        if access != Access::Read {
            self.heap.touch(object);
        }
        Some(Spot::Object(self.heap.header(object).base as usize + offset))
    }

    fn load(&mut self, step: Step<'_>, address: Address, dst: Reg) {
        let (to, width) = (step.at(dst), address.width as usize);
        let from = match self.locate(step, address, Access::Read) {
            None => return self.stack[to..to + width].fill(0),
            Some(Spot::Stack(at)) => return self.stack.copy_within(at..at + width, to),
            Some(Spot::Object(at)) => &self.heap.words[at..],
            Some(Spot::Array(id, at)) => &self.heap.arrays[id].words[at..],
        };
        self.stack[to..to + width].copy_from_slice(&from[..width]);
    }

    fn store(&mut self, step: Step<'_>, address: Address, src: Reg, access: Access) {
        let (from, width) = (step.at(src), address.width as usize);
        let to = match self.locate(step, address, access) {
            None => return,
            Some(Spot::Stack(at)) => return self.stack.copy_within(from..from + width, at),
            Some(Spot::Object(at)) => &mut self.heap.words[at..],
            Some(Spot::Array(id, at)) => &mut self.heap.arrays[id].words[at..],
        };
        to[..width].copy_from_slice(&self.stack[from..from + width]);
    }

    fn word_mut(&mut self, spot: Spot) -> &mut u32 {
        match spot {
            Spot::Stack(at) => &mut self.stack[at],
            Spot::Object(at) => &mut self.heap.words[at],
            Spot::Array(id, at) => &mut self.heap.arrays[id].words[at],
        }
    }

    /// The array at `spot`, which gets storage for elements of the step's type if it has none.
    fn materialize(&mut self, step: Step<'_>, spot: Spot) -> ArrayId {
        if let (0, Type::Array(element)) = (*self.word_mut(spot), step.ty()) {
            *self.word_mut(spot) = self.heap.new_array(element, 0, Vec::new()).0;
        }
        ArrayId(*self.word_mut(spot))
    }

    fn own(&mut self, step: Step<'_>, address: Address, dst: Reg) {
        let array = self
            .locate(step, address, Access::Write)
            .map_or(ArrayId::VOID, |spot| self.materialize(step, spot));
        self.write(step, dst, array);
    }

    /// The array in a register, ready to be changed; `None` if it was reached through `None`.
    fn owned_array(&mut self, step: Step<'_>, array: Reg) -> Option<ArrayId> {
        Some(self.materialize(step, Spot::Stack(step.at(array))))
            .filter(|&array| array != ArrayId::VOID)
    }

    /// Grows an array to have an element at `index`, if that is not negative. False if it cannot.
    fn reach(&mut self, step: Step<'_>, array: Reg, index: i32) -> bool {
        let Some(array) = self.owned_array(step, array) else { return false };
        let is_short =
            usize::try_from(index).is_ok_and(|index| index >= self.heap.arrays[array].len as usize);
        let has_failed = is_short && self.heap.arrays.resize(array, index as usize + 1).is_err();
        has_failed.then(|| self.out_of_memory()).is_none()
    }

    fn splice(&mut self, step: Step<'_>, inserts: bool, array: Reg, index: i32, count: i32) {
        let Some(array) = self.owned_array(step, array) else { return };
        let len = self.heap.arrays[array].len;
        let end = i64::from(index) + if inserts { 0 } else { i64::from(count) };
        if index < 0 || count < 0 || end > i64::from(len) {
            let verb = if inserts { "insert" } else { "remove" };
            self.warn(|_| {
                format!(
                    "Attempt to {verb} {count} elements at {index} in array '{}' of length {len}",
                    step.word()
                )
            });
            return;
        }
        // The elements behind the place all move.
        let moved_bytes = (i64::from(len) - end) as usize
            * self.heap.arrays[array].stride as usize
            * size_of::<u32>();
        self.spend_work(work::of_bytes(moved_bytes));
        if !inserts {
            self.heap.arrays.remove(array, index as usize, count as usize);
        } else if self.heap.arrays.insert(array, index as usize, count as usize).is_err() {
            self.out_of_memory();
        }
    }
}
