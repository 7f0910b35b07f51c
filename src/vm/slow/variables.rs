//! Loads and stores in their general form, with their warnings.
//!
//! The compiler has many short ops for the usual variables. Here each is turned back into the
//! [`Address`] that it stands for, so that one function finds the words and gives any warning.
//!
//! A bad address is never fatal in UnrealScript. After the warning, a load gives zero and a store
//! is dropped.

use super::OpContext;
use crate::heap::ArrayId;
use crate::schema::{Address, Op, Reg, Root, SiteKind, Type};
use crate::vm::{Host, Vm};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
    /// A write that creates an element past the end of a dynamic array.
    Grow,
}

/// Where the first word of a value is. It is good only until something allocates or runs script.
#[derive(Clone, Copy)]
pub(super) enum WordLocation {
    /// An index into the stack.
    Stack(usize),
    /// An index into the words of all objects.
    Object(usize),
    /// An index into the words of that array.
    Array(ArrayId, usize),
}

fn address(root: Root, offset: u32, width: u16) -> Address {
    Address { root, offset, index: None, width: width.into() }
}

impl<H: Host> Vm<H> {
    /// Runs a load or a store, and passes any other op on to [`Vm::run_value_op`].
    #[inline(always)]
    pub(super) fn run_variable_op(&mut self, cx: OpContext<'_>, op: Op) {
        let of_this = |offset, width| address(Root::This, offset, width);
        let of_object = |object, offset, width| address(Root::Object(object), offset, width);
        let of_element = |array, index, offset: u16, width| {
            address(Root::Element { array, index }, offset.into(), width)
        };
        let addresses = &cx.code.addresses;
        match op {
            Op::GetSelf { dst, offset } => self.load(cx, of_this(offset, 1), dst),
            Op::GetField { dst, object, offset } => {
                self.load(cx, of_object(object, offset, 1), dst);
            }
            Op::GetFieldWide { dst, object, width, offset } => {
                self.load(cx, of_object(object, offset, width), dst);
            }
            Op::GetElement { dst, array, index } => {
                self.load(cx, of_element(array, index, 0, 1), dst);
            }
            Op::GetPart { dst, array, index, offset, width } => {
                self.load(cx, of_element(array, index, offset, width), dst);
            }
            Op::Load { dst, address } => self.load(cx, addresses[address as usize], dst),

            Op::SetField { src, object, offset } => {
                self.store(cx, of_object(object, offset, 1), src, Access::Write);
            }
            Op::SetFieldWide { src, object, width, offset } => {
                self.store(cx, of_object(object, offset, width), src, Access::Write);
            }
            Op::SetElement { src, array, index } => {
                self.store(cx, of_element(array, index, 0, 1), src, Access::Grow);
            }
            Op::SetPart { src, array, index, offset, width, grow } => {
                let access = if grow { Access::Grow } else { Access::Write };
                self.store(cx, of_element(array, index, offset, width), src, access);
            }
            Op::Store { src, address } => {
                self.store(cx, addresses[address as usize], src, Access::Write);
            }

            Op::Own { dst, address } => self.borrow_array(cx, addresses[address as usize], dst),
            Op::OwnSelf { dst, offset } => self.borrow_array(cx, of_this(offset, 1), dst),
            _ => self.run_value_op(cx, op),
        }
    }

    fn load(&mut self, cx: OpContext<'_>, address: Address, dst: Reg) {
        let to = cx.stack_index(dst);
        let width = address.width as usize;
        let from = match self.locate(cx, address, Access::Read) {
            None => return self.stack[to..to + width].fill(0),
            Some(WordLocation::Stack(at)) => return self.stack.copy_within(at..at + width, to),
            Some(WordLocation::Object(at)) => &self.heap.words[at..],
            Some(WordLocation::Array(id, at)) => &self.heap.arrays[id].words[at..],
        };
        self.stack[to..to + width].copy_from_slice(&from[..width]);
    }

    fn store(&mut self, cx: OpContext<'_>, address: Address, src: Reg, access: Access) {
        let from = cx.stack_index(src);
        let width = address.width as usize;
        let to = match self.locate(cx, address, access) {
            None => return,
            Some(WordLocation::Stack(at)) => return self.stack.copy_within(from..from + width, at),
            Some(WordLocation::Object(at)) => &mut self.heap.words[at..],
            Some(WordLocation::Array(id, at)) => &mut self.heap.arrays[id].words[at..],
        };
        to[..width].copy_from_slice(&self.stack[from..from + width]);
    }

    /// Puts the id of the dynamic array at `address` in `dst`, for later ops to change it in place.
    fn borrow_array(&mut self, cx: OpContext<'_>, address: Address, dst: Reg) {
        let array = match self.locate(cx, address, Access::Write) {
            Some(location) => self.allocated_array(cx, location),
            None => ArrayId::VOID,
        };
        self.write_register(cx, dst, array);
    }

    /// The dynamic array at `location`. An empty one that has no storage yet is given some.
    pub(super) fn allocated_array(&mut self, cx: OpContext<'_>, location: WordLocation) -> ArrayId {
        if ArrayId(*self.word_mut(location)) == ArrayId::EMPTY
            && let Type::Array(element) = cx.ty()
        {
            *self.word_mut(location) = self.heap.new_array(element, 0, Vec::new()).0;
        }
        ArrayId(*self.word_mut(location))
    }

    fn word_mut(&mut self, location: WordLocation) -> &mut u32 {
        match location {
            WordLocation::Stack(at) => &mut self.stack[at],
            WordLocation::Object(at) => &mut self.heap.words[at],
            WordLocation::Array(id, at) => &mut self.heap.arrays[id].words[at],
        }
    }

    /// Finds the words at an address, and passes the write barrier if they are to be written.
    /// Returns `None`, after any warning, if there are no such words.
    fn locate(
        &mut self,
        cx: OpContext<'_>,
        address: Address,
        access: Access,
    ) -> Option<WordLocation> {
        let static_index = address.index.map_or(0, |index| self.stack[cx.stack_index(index)]);
        let offset = (address.offset + static_index) as usize;
        let object = match address.root {
            Root::Frame => return Some(WordLocation::Stack(cx.stack_index(0) + offset)),
            Root::This => cx.frame.this,
            Root::Object(object) => {
                let object = self.read_register(cx, object);
                if !self.heap.is_live(object) {
                    self.warn_accessed_none(cx, access);
                    return None;
                }
                object
            }
            Root::Element { array, index } => {
                let index: i32 = self.read_register(cx, index);
                if access == Access::Grow && !self.grow_to_include(cx, array, index) {
                    return None;
                }
                let id: ArrayId = self.read_register(cx, array);
                let array = &self.heap.arrays[id];
                if (index as u32) < array.len {
                    let start = index as usize * array.stride as usize;
                    return Some(WordLocation::Array(id, start + offset));
                }
                // An array that was reached through `None` has had its warning.
                if id != ArrayId::VOID {
                    self.warn_out_of_bounds(cx, index, array.len);
                }
                return None;
            }
        };
        if access != Access::Read {
            self.heap.touch(object);
        }
        Some(WordLocation::Object(self.heap.header(object).base as usize + offset))
    }

    pub(super) fn warn_accessed_none(&mut self, cx: OpContext<'_>, access: Access) {
        match cx.site_kind() {
            SiteKind::Quiet => return,
            SiteKind::Borrowed => {
                self.warn(|_| {
                    format!("Accessed '{}' through Super of an unrelated class", cx.source_text())
                });
                return;
            }
            SiteKind::ClassContext => {
                self.warn(|_| format!("Accessed null class context '{}'", cx.source_text()));
            }
            SiteKind::Plain | SiteKind::ResultUsed => {
                self.warn(|_| format!("Accessed None '{}'", cx.source_text()));
            }
        }
        if access != Access::Read {
            self.warn(|_| "Attempt to assign variable through None".to_owned());
        }
    }

    pub(super) fn warn_out_of_bounds(&mut self, cx: OpContext<'_>, index: i32, len: u32) {
        if cx.site_kind() != SiteKind::Quiet {
            self.warn(|_| {
                format!("Accessed array '{}' out of bounds ({index}/{len})", cx.source_text())
            });
        }
    }
}
