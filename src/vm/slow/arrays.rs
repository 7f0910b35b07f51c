//! The ops that change the length of a dynamic array.
//!
//! Each takes a register that holds the array's id, and changes the array in place. An array that
//! was reached through `None` is [`ArrayId::VOID`], and changes to it are dropped in silence, since
//! the `None` has had its warning. An array that would grow too large is a fatal fault.

use super::OpContext;
use super::variables::WordLocation;
use crate::heap::ArrayId;
use crate::schema::Reg;
use crate::vm::{Host, Vm, work};

impl<H: Host> Vm<H> {
    /// `Array.Length = len`. A negative length counts as zero.
    pub(super) fn set_length(&mut self, cx: OpContext<'_>, array: Reg, len: i32) {
        let Some(array) = self.changeable_array(cx, array) else { return };
        if self.heap.arrays.resize(array, len.max(0) as usize).is_err() {
            self.out_of_memory();
        }
    }

    /// Grows an array so that it has an element at `index`, as assigning to that does. Returns
    /// false if the assignment is to be dropped. A negative index is left for the caller to report.
    pub(super) fn grow_to_include(&mut self, cx: OpContext<'_>, array: Reg, index: i32) -> bool {
        let Some(array) = self.changeable_array(cx, array) else { return false };
        if let Ok(index) = usize::try_from(index)
            && index >= self.heap.arrays[array].len as usize
            && self.heap.arrays.resize(array, index + 1).is_err()
        {
            self.out_of_memory();
            return false;
        }
        true
    }

    /// `Array.Insert(index, count)`.
    pub(super) fn insert_elements(
        &mut self,
        cx: OpContext<'_>,
        array: Reg,
        index: i32,
        count: i32,
    ) {
        let Some(array) = self.changeable_array(cx, array) else { return };
        let len = self.heap.arrays[array].len;
        if index < 0 || count < 0 || index as u32 > len {
            return self.warn_bad_range(cx, "insert", index, count, len);
        }
        self.charge_for_shifting(array, index as usize);
        if self.heap.arrays.insert(array, index as usize, count as usize).is_err() {
            self.out_of_memory();
        }
    }

    /// `Array.Remove(index, count)`.
    pub(super) fn remove_elements(
        &mut self,
        cx: OpContext<'_>,
        array: Reg,
        index: i32,
        count: i32,
    ) {
        let Some(array) = self.changeable_array(cx, array) else { return };
        let len = self.heap.arrays[array].len;
        let end = i64::from(index) + i64::from(count);
        if index < 0 || count < 0 || end > i64::from(len) {
            return self.warn_bad_range(cx, "remove", index, count, len);
        }
        self.charge_for_shifting(array, end as usize);
        self.heap.arrays.remove(array, index as usize, count as usize);
    }

    /// The array in a register, with storage of its own. `None` if it was reached through `None`.
    fn changeable_array(&mut self, cx: OpContext<'_>, array: Reg) -> Option<ArrayId> {
        let array = self.allocated_array(cx, WordLocation::Stack(cx.stack_index(array)));
        (array != ArrayId::VOID).then_some(array)
    }

    /// Counts the work of moving all elements from `first` on.
    fn charge_for_shifting(&mut self, array: ArrayId, first: usize) {
        let array = &self.heap.arrays[array];
        let words = (array.len as usize - first) * array.stride as usize;
        self.spend_work(work::of_bytes(words * size_of::<u32>()));
    }

    fn warn_bad_range(&mut self, cx: OpContext<'_>, verb: &str, index: i32, count: i32, len: u32) {
        self.warn(|_| {
            let name = cx.source_text();
            format!(
                "Attempt to {verb} {count} elements at {index} in array '{name}' of length {len}"
            )
        });
    }
}
