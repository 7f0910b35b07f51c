//! The interpreter's inner loop: one `match` that runs the plain case of each op.
//!
//! The plain case is the one that needs nothing of the engine: no warning, no replicated call, no
//! growing array. When an op meets anything else, the loop stops before it has changed a thing, and
//! `run` hands the same op to `slow`. So the two always agree, and only this file has to be fast.
//!
//! It is one long function with macros, because speed here depends on a handful of locals staying
//! in the processor's registers: the ops, the position, the frame's registers and `self`. A call
//! to another function would make the Rust compiler keep them in memory, and every op would pay.
//! So each such call goes through `calling!`, which looks those locals up again afterwards.

use std::hint::{black_box, cold_path};

use super::budget::sampled_work;
use super::library::{larger, smaller};
use super::natives::Native;
use super::{CALL_DEPTH_MAX, CHUNK, Frame, Host, Vm, WINDOW, chunks};
use crate::heap::math::Vector;
use crate::heap::{Array, ArrayId, Header, Heap, ObjId, ObjectFlags, Str};
use crate::schema::{Address, FuncId, Op, Reg, Root};
use crate::source::Name;

/// Why [`Vm::run_plain`] stopped.
pub enum Stop {
    /// The frame at the floor has returned, or is state code that waits or has been interrupted.
    Returned,
    /// The op before the frame's `pc` has met a case that is not plain, and has done nothing.
    Slow,
    /// The op before the frame's `pc` is a call of a native that needs the whole machine. Its
    /// frame starts at the register `at`, and `given` says which arguments were passed.
    Native { at: Reg, given: u16, function: FuncId },
    /// The op before the frame's `pc` would write to this object, which has yet to pass the write
    /// barrier. It has done nothing.
    FirstWrite(ObjId),
    /// The op has run, and has left the heap due for a collection.
    Full,
    /// The op is a jump back, for which this lap has no round left. All that remains is to go to
    /// `Budget::jump_target`. That is not carried here, which would cost the loop a register.
    LapEnded,
}

/// Whether a loop goes on with this value of its counter.
#[inline(always)]
fn is_below(counter: i32, limit: i32, is_inclusive: bool) -> bool {
    i64::from(counter) < i64::from(limit) + i64::from(is_inclusive)
}

/// Whether two strings are equal, or `None` if finding out would take long. Inlined, this takes a
/// register from every other op.
#[inline(never)]
fn is_same_short_text(heap: &Heap, a: u32, b: u32) -> Option<bool> {
    heap.strings.same_if_quick(Str(a), Str(b))
}

/// The registers of a frame. Any [`Reg`] is within it, so no op checks bounds.
type Registers = [u32; WINDOW];

impl<H: Host> Vm<H> {
    /// Runs the newest frame, and the script functions that it calls, until something is not plain
    /// or the frame at depth `floor` returns. In the first case the running frame is the newest.
    ///
    /// The copy with `COUNTS_OPS` is slower, and runs only the short laps of the budget.
    #[inline(never)]
    pub(super) fn run_plain<const COUNTS_OPS: bool>(&mut self, floor: usize) -> Stop {
        let Vm { stack, heap, frames, budget, states, coverage, accesses, .. } = self;
        let (runtime, chunk) = (&*self.runtime, &self.chunk);
        let (callees, schema, stack) =
            (self.callees.as_slice(), &*runtime.program.schema, &mut stack[..]);
        let Frame { mut function, pc, mut base, mut this } =
            frames.pop().expect("the frame has been entered");
        let code_of = |function: FuncId| chunks::code_of(&runtime.program, chunk, function);
        // Only a chunk has no entry among the callees.
        let ops_of = |function: FuncId| match callees.get(function.0 as usize) {
            Some(callee) => &*callee.ops,
            None => {
                cold_path();
                chunk.as_ref().map_or(&[][..], |chunk| &chunk.ops)
            }
        };
        let mut ops = ops_of(function);
        // The position: the ops from the next one on. Unlike an index, it gives the address of that
        // op with no arithmetic.
        let mut ahead = ops[pc as usize..].iter();
        let mut registers = window(stack, base).expect("the stack is reserved before each call");
        let mut this_base = heap.header(this).base as usize;
        let mut rounds = budget.left.rounds;

        // The index of the next op, which is how a `Frame` has the position.
        macro_rules! pc {
            () => {
                (ops.len() - ahead.len())
            };
        }
        // Goes on at that index. Unlike `jump_if!`, it counts no round of a loop.
        macro_rules! go_to {
            ($pc:expr) => {
                ahead = ops[$pc as usize..].iter()
            };
        }
        // Passes over that many ops, such as those whose work a fused op has done.
        macro_rules! skip {
            ($count:expr) => {
                ahead = ahead.as_slice()[$count as usize..].iter()
            };
        }
        macro_rules! reg {
            ($r:expr) => {
                registers[$r as usize]
            };
        }
        macro_rules! int {
            ($r:expr) => {
                (reg!($r) as i32)
            };
        }
        macro_rules! float {
            ($r:expr) => {
                f32::from_bits(reg!($r))
            };
        }
        macro_rules! vector {
            ($r:expr) => {
                Vector::new(float!($r), float!($r as usize + 1), float!($r as usize + 2))
            };
        }
        macro_rules! set_int {
            ($r:expr, $value:expr) => {
                reg!($r) = $value as u32
            };
        }
        macro_rules! set_float {
            ($r:expr, $value:expr) => {
                reg!($r) = f32::to_bits($value)
            };
        }
        macro_rules! set_vector {
            ($r:expr, $value:expr) => {{
                let value: Vector = $value;
                set_float!($r, value.x);
                set_float!($r as usize + 1, value.y);
                set_float!($r as usize + 2, value.z);
            }};
        }

        macro_rules! own {
            ($offset:expr) => {
                heap.words[this_base + $offset as usize]
            };
        }
        macro_rules! array {
            ($id:expr) => {
                heap.arrays[ArrayId($id)]
            };
        }

        let stop = loop {
            macro_rules! slow {
                () => {{
                    cold_path();
                    break Stop::Slow;
                }};
            }
            macro_rules! or_slow {
                ($value:expr) => {
                    match $value {
                        Some(value) => value,
                        None => slow!(),
                    }
                };
            }
            macro_rules! count_round {
                ($to:expr) => {
                    rounds -= 1;
                    if rounds < 0 {
                        cold_path();
                        budget.jump_target = $to;
                        break Stop::LapEnded;
                    }
                };
            }
            macro_rules! jump_if {
                ($test:expr, $to:expr) => {
                    if $test {
                        let target = ops[$to as usize..].iter();
                        // A jump backwards ends a round of a loop.
                        if target.as_slice().as_ptr() < ahead.as_slice().as_ptr() {
                            count_round!($to);
                        }
                        ahead = target;
                    }
                };
            }
            // Adds to a loop's counter, and goes back if that has not reached its end.
            macro_rules! step {
                (
                    $a:expr, $step:expr, $counter:ident => $goes_on:expr, $to:expr, $skipped:expr
                ) => {{
                    let $counter = int!($a).wrapping_add($step);
                    set_int!($a, $counter);
                    if $goes_on {
                        count_round!($to);
                        go_to!($to);
                    } else {
                        skip!($skipped);
                    }
                }};
            }
            // The header of the object in a register.
            macro_rules! live {
                ($r:expr) => {{
                    let header = heap.header(ObjId(reg!($r)));
                    if header.live_id.0 != reg!($r) {
                        slow!();
                    }
                    header
                }};
            }
            macro_rules! touched {
                ($object:expr) => {
                    if heap.header($object).stamp != heap.epoch {
                        cold_path();
                        break Stop::FirstWrite($object);
                    }
                };
            }
            // For a fused op of two, which gives one value.
            macro_rules! both {
                ($statement:expr) => {{
                    $statement;
                    skip!(1);
                }};
            }
            macro_rules! jump_by_part {
                ($array:expr, $index:expr, $offset:expr, $other:expr, $orders:expr, $to:expr) => {{
                    let word =
                        or_slow!(part(&mut array!(reg!($array)), reg!($index), $offset.into()))[0]
                            as i32;
                    skip!(1);
                    jump_if!($orders.admit(word, $other), $to);
                }};
            }
            macro_rules! change_own {
                ($dst:expr, $offset:expr, $old:ident => $new:expr) => {{
                    touched!(this);
                    let word = &mut own!($offset);
                    let $old = *word;
                    *word = $new;
                    reg!($dst) = *word;
                    skip!(2);
                }};
            }
            // Marks the work as rare, and finds the locals again after it, so that none has to
            // outlast it.
            macro_rules! calling {
                ($work:expr) => {{
                    cold_path();
                    let pc = black_box(pc!());
                    let result = $work;
                    (ops, this_base) =
                        (ops_of(black_box(function)), heap.header(black_box(this)).base as usize);
                    go_to!(black_box(pc));
                    registers = window(stack, black_box(base)).expect("the stack never shrinks");
                    result
                }};
            }
            macro_rules! copy {
                ($to:expr, $from:expr, $width:expr) => {{
                    let (to, from): (&mut [u32], &[u32]) = ($to, $from);
                    if $width == 1 {
                        to[0] = from[0];
                    } else if $width == 3 {
                        to[..3].copy_from_slice(&from[..3]);
                    } else if matches!($width, 2 | 4) {
                        // Two copies that may overlap cover both widths.
                        let last = $width as usize - 2;
                        to[..2].copy_from_slice(&from[..2]);
                        to[last..][..2].copy_from_slice(&from[last..][..2]);
                    } else {
                        calling!(to[..$width as usize].copy_from_slice(&from[..$width as usize]));
                    }
                }};
            }
            // For after an op that has made something.
            macro_rules! check_memory {
                () => {
                    if heap.wants_collection() {
                        break Stop::Full;
                    }
                };
            }
            macro_rules! call {
                ($callee:expr, $object:expr, $header:expr, $at:expr, $skipped:expr) => {{
                    let (callee, object, header): (FuncId, ObjId, &Header) =
                        ($callee, $object, $header);
                    let (entered, callee_base) =
                        (&callees[callee.0 as usize], base + u32::from($at));
                    if entered.call_flags & header.call_flags != 0
                        || frames.len() + 1 >= CALL_DEPTH_MAX
                        || frames.len() == frames.capacity()
                    {
                        slow!();
                    }
                    registers = or_slow!(window(stack, callee_base));
                    budget.left.calls -= 1;
                    if budget.left.calls < 0 {
                        // The slow path counts this call itself.
                        budget.left.calls += 1;
                        slow!();
                    }
                    frames.push(Frame { function, pc: pc!() as u32 + $skipped, base, this });
                    (function, base, this, this_base) =
                        (callee, callee_base, object, header.base as usize);
                    ops = &entered.ops;
                    ahead = ops.iter();
                }};
            }
            macro_rules! leave {
                ($result:expr) => {{
                    reg!(0) = $result;
                    leave!()
                }};
                () => {{
                    let Some(caller) = (frames.len() > floor).then(|| frames.pop()).flatten()
                    else {
                        cold_path();
                        budget.left.rounds = rounds;
                        return Stop::Returned;
                    };
                    (function, base) = (caller.function, caller.base);
                    ops = ops_of(function);
                    go_to!(caller.pc);
                    registers = window(stack, base).expect("the stack never shrinks");
                    if this != caller.this {
                        (this, this_base) = (caller.this, heap.header(caller.this).base as usize);
                    }
                }};
            }

            let op = ahead.next().expect("all code ends in a return");
            if COUNTS_OPS {
                budget.left.work -= sampled_work(op);
            }
            match *op {
                Op::Mark | Op::EndMark => slow!(),
                Op::Count { counter } => coverage.count(counter),
                Op::Move { dst, src } => reg!(dst) = reg!(src),
                Op::MoveTwo { dst, src } => {
                    reg!(dst[0]) = reg!(src[0]);
                    reg!(dst[1]) = reg!(src[1]);
                    skip!(1);
                }
                Op::Copy { dst, src, width: 3 } => set_vector!(dst, vector!(src)),
                Op::Copy { dst, src, width } => {
                    calling!(
                        registers
                            .copy_within(src as usize..src as usize + width as usize, dst as usize)
                    )
                }
                Op::Word { dst, value } => reg!(dst) = value,
                Op::Triple { dst, parts } => registers[dst as usize..][..3].copy_from_slice(&parts),
                // A few stores that may overlap cover the usual widths.
                Op::Zero { dst, width: width @ 2..=3 } => {
                    registers[dst as usize..][..2].fill(0);
                    reg!(dst as usize + width as usize - 1) = 0;
                }
                Op::Zero { dst, width: width @ 4..=8 } => {
                    registers[dst as usize..][..4].fill(0);
                    registers[dst as usize + width as usize - 4..][..4].fill(0);
                }
                Op::Zero { dst, width: width @ 9..=32 } => {
                    let words = &mut registers[dst as usize..][..width as usize];
                    words[..8].fill(0);
                    words[width as usize - 8..][..8].fill(0);
                    if width > 16 {
                        words[8..][..8].fill(0);
                        words[width as usize - 16..][..8].fill(0);
                    }
                }
                Op::Zero { dst, width } => {
                    calling!(registers[dst as usize..][..width as usize].fill(0))
                }
                Op::This { dst } => reg!(dst) = this.0,

                Op::Add { dst, a, b } => reg!(dst) = reg!(a).wrapping_add(reg!(b)),
                Op::Sub { dst, a, b } => reg!(dst) = reg!(a).wrapping_sub(reg!(b)),
                Op::Mul { dst, a, b } => reg!(dst) = reg!(a).wrapping_mul(reg!(b)),
                Op::Div { b, .. } if reg!(b) == 0 => slow!(),
                Op::Div { dst, a, b } => set_int!(dst, int!(a).wrapping_div(int!(b))),
                Op::And { dst, a, b } => reg!(dst) = reg!(a) & reg!(b),
                Op::Or { dst, a, b } => reg!(dst) = reg!(a) | reg!(b),
                Op::Xor { dst, a, b } => reg!(dst) = reg!(a) ^ reg!(b),
                Op::Shl { dst, a, b } => reg!(dst) = reg!(a).wrapping_shl(reg!(b)),
                Op::Shr { dst, a, b } => set_int!(dst, int!(a).wrapping_shr(reg!(b))),
                Op::ShrUnsigned { dst, a, b } => reg!(dst) = reg!(a).wrapping_shr(reg!(b)),
                Op::Min { dst, a, b } => set_int!(dst, int!(a).min(int!(b))),
                Op::Max { dst, a, b } => set_int!(dst, int!(a).max(int!(b))),
                Op::AddImm { dst, a, imm } => set_int!(dst, int!(a).wrapping_add(imm)),
                Op::MulImm { dst, a, imm } => set_int!(dst, int!(a).wrapping_mul(imm)),
                Op::AndImm { dst, a, imm } => reg!(dst) = reg!(a) & imm as u32,
                Op::XorImm { dst, a, imm } => reg!(dst) = reg!(a) ^ imm as u32,
                Op::ShrImm { dst, a, imm } => set_int!(dst, int!(a).wrapping_shr(imm as u32)),

                Op::FloatAdd { dst, a, b } => set_float!(dst, float!(a) + float!(b)),
                Op::FloatSub { dst, a, b } => set_float!(dst, float!(a) - float!(b)),
                Op::FloatMul { dst, a, b } => set_float!(dst, float!(a) * float!(b)),
                Op::FloatDiv { dst, a, b } => set_float!(dst, float!(a) / float!(b)),
                Op::FloatMin { dst, a, b } => set_float!(dst, smaller(float!(a), float!(b))),
                Op::FloatMax { dst, a, b } => set_float!(dst, larger(float!(a), float!(b))),
                Op::FloatAddImm { dst, a, imm } => set_float!(dst, float!(a) + imm),
                Op::FloatMulImm { dst, a, imm } => set_float!(dst, float!(a) * imm),
                Op::IntToFloat { dst, src } => set_float!(dst, int!(src) as f32),
                Op::FloatToInt { dst, src } => set_int!(dst, float!(src) as i32),

                Op::VectorAdd { dst, a, b } => set_vector!(dst, vector!(a) + vector!(b)),
                Op::VectorSub { dst, a, b } => set_vector!(dst, vector!(a) - vector!(b)),
                Op::VectorMul { dst, a, b } => {
                    set_vector!(dst, vector!(a).zip(vector!(b), |a, b| a * b))
                }
                Op::Scale { dst, a, b } => set_vector!(dst, vector!(a) * float!(b)),
                Op::Shrink { dst, a, b } => {
                    set_vector!(
                        dst,
                        Vector::new(float!(b), float!(b), float!(b)).zip(vector!(a), |b, a| a / b)
                    )
                }
                Op::Dot { dst, a, b } => set_float!(dst, vector!(a).dot(vector!(b))),
                Op::Cross { dst, a, b } => set_vector!(dst, vector!(a).cross(vector!(b))),
                Op::Size { dst, src } => set_float!(dst, vector!(src).size()),
                Op::Normal { dst, src } => set_vector!(dst, vector!(src).normal()),

                Op::CastObject { dst, src, class } => {
                    reg!(dst) = if heap.is_a(ObjId(reg!(src)), class) { reg!(src) } else { 0 }
                }
                Op::CastClass { dst, src, class } => {
                    let fits = heap
                        .as_class(ObjId(reg!(src)))
                        .is_some_and(|found| schema.descends(found, class));
                    reg!(dst) = if fits { reg!(src) } else { 0 };
                }

                Op::Jump { to } => jump_if!(true, to),
                Op::JumpTable { a, low, len } => skip!(reg!(a).wrapping_sub(low).min(len)),
                Op::JumpLess { a, b, to } => jump_if!(int!(a) < int!(b), to),
                Op::JumpLessOrEqual { a, b, to } => jump_if!(int!(a) <= int!(b), to),
                Op::JumpEqual { a, b, to } => jump_if!(reg!(a) == reg!(b), to),
                Op::JumpNotEqual { a, b, to } => jump_if!(reg!(a) != reg!(b), to),
                Op::JumpLessImm { a, imm, to } => jump_if!(int!(a) < imm, to),
                Op::JumpLessOrEqualImm { a, imm, to } => jump_if!(int!(a) <= imm, to),
                Op::JumpGreaterImm { a, imm, to } => jump_if!(int!(a) > imm, to),
                Op::JumpGreaterOrEqualImm { a, imm, to } => jump_if!(int!(a) >= imm, to),
                Op::JumpEqualImm { a, imm, to } => jump_if!(int!(a) == imm, to),
                Op::JumpNotEqualImm { a, imm, to } => jump_if!(int!(a) != imm, to),
                Op::JumpFloatLess { a, b, when, to } => {
                    jump_if!((float!(a) < float!(b)) == when, to)
                }
                Op::JumpFloatLessOrEqual { a, b, when, to } => {
                    jump_if!((float!(a) <= float!(b)) == when, to)
                }
                Op::JumpFloatEqual { a, b, when, to } => {
                    jump_if!((float!(a) == float!(b)) == when, to)
                }
                Op::JumpFloatLessImm { a, imm, when, to } => {
                    jump_if!((float!(a) < imm) == when, to)
                }
                Op::JumpFloatGreaterImm { a, imm, when, to } => {
                    jump_if!((float!(a) > imm) == when, to)
                }
                Op::JumpNone { a, when, to } => jump_if!(heap.is_live(ObjId(reg!(a))) != when, to),
                Op::JumpSameObject { a, b, when, to } => {
                    jump_if!((heap.live(ObjId(reg!(a))) == heap.live(ObjId(reg!(b)))) == when, to)
                }
                Op::JumpSameText { a, b, when, to } => {
                    let is_same = calling!(is_same_short_text(heap, reg!(a), reg!(b)));
                    jump_if!(or_slow!(is_same) == when, to)
                }
                Op::JumpSameVector { a, b, when, to } => {
                    jump_if!((vector!(a) == vector!(b)) == when, to)
                }
                Op::JumpSameRotator { a, b, when, to } => {
                    let parts = |at: Reg| [reg!(at), reg!(at as usize + 1), reg!(at as usize + 2)];
                    jump_if!((parts(a) == parts(b)) == when, to)
                }

                Op::JumpSelfWithin { offset, low, span, to } => {
                    skip!(1);
                    jump_if!(own!(offset).wrapping_sub(low) <= span, to);
                }
                Op::JumpSelfNone { offset, when, to } => {
                    skip!(1);
                    jump_if!(heap.is_live(ObjId(own!(offset))) != when, to);
                }
                Op::JumpField { object, offset, imm, orders, to, .. } => {
                    let word = heap.words[live!(object).base as usize + offset as usize];
                    skip!(1);
                    jump_if!(orders.admit(word as i32, imm), to);
                }
                Op::JumpSelfField { object, offset, field, imm, orders, to } => {
                    reg!(object) = own!(offset);
                    let word = heap.words[live!(object).base as usize + field as usize];
                    skip!(2);
                    jump_if!(orders.admit(word as i32, imm), to);
                }
                Op::JumpFieldNone { object, offset, when, to, .. } => {
                    let word = heap.words[(live!(object).base + offset) as usize];
                    skip!(1);
                    jump_if!(heap.is_live(ObjId(word)) != when, to);
                }

                Op::JumpPart { array, index, offset, b, orders, to, .. } => {
                    jump_by_part!(array, index, offset, int!(b), orders, to)
                }
                Op::JumpPartImm { array, index, offset, imm, orders, to, .. } => {
                    jump_by_part!(array, index, offset, imm.into(), orders, to)
                }

                Op::AddAnd { dst, a, b, mask } => {
                    both!(reg!(dst) = reg!(a).wrapping_add(reg!(b)) & mask)
                }
                Op::MulAdd { dst, a, b, c } => {
                    both!(reg!(dst) = reg!(a).wrapping_mul(reg!(b)).wrapping_add(reg!(c)))
                }
                Op::MulImmAddImm { dst, a, imm, c } => {
                    both!(set_int!(dst, int!(a).wrapping_mul(imm).wrapping_add(c)))
                }
                Op::FloatMulAdd { dst, a, b, c } => {
                    both!(set_float!(dst, float!(a) * float!(b) + float!(c)))
                }

                Op::Step { a, step, limit, is_inclusive, to } => {
                    step!(a, step, counter => is_below(counter, int!(limit), is_inclusive), to, 1)
                }
                Op::StepWithin { step, a, low, span, to } => {
                    step!(a, step.into(), next => (next as u32).wrapping_sub(low) <= span, to, 1)
                }
                Op::StepToLength { a, step, array, to } => {
                    step!(a, step, counter => counter < array!(reg!(array)).len as i32, to, 2)
                }
                Op::StepToSelfLength { a, step, offset, to } => {
                    step!(a, step, counter => counter < array!(own!(offset)).len as i32, to, 3)
                }

                Op::Concat { dst, a, b, spaced } => {
                    let joined = calling!(heap.strings.concat(Str(reg!(a)), Str(reg!(b)), spaced));
                    reg!(dst) = or_slow!(joined.ok()).0;
                    check_memory!();
                }
                Op::IntToText { dst, src } => {
                    calling!(reg!(dst) = heap.strings.add_int(int!(src)).0);
                    check_memory!();
                }

                Op::GetSelf { dst, offset } => reg!(dst) = own!(offset),
                Op::GetSelfTwo { dst, offset } => {
                    reg!(dst[0]) = own!(offset[0]);
                    reg!(dst[1]) = own!(offset[1]);
                    skip!(1);
                }
                Op::SetSelf { src, offset } => {
                    touched!(this);
                    own!(offset) = reg!(src);
                }
                Op::SetSelfImm { dst, value, offset } => {
                    touched!(this);
                    // It may be a loop's constant, which later rounds read.
                    reg!(dst) = value;
                    both!(own!(offset) = value);
                }
                Op::AddImmToSelf { dst, offset, imm } => {
                    change_own!(dst, offset, old => old.wrapping_add_signed(imm))
                }
                Op::AddToSelf { dst, offset, b } => {
                    change_own!(dst, offset, old => old.wrapping_add(reg!(b)))
                }
                Op::FloatAddToSelf { dst, offset, b } => {
                    change_own!(dst, offset, old => (f32::from_bits(old) + float!(b)).to_bits())
                }
                Op::GetSelfWide { dst, width, offset } => {
                    copy!(
                        &mut registers[dst as usize..],
                        &heap.words[this_base + offset as usize..],
                        width
                    )
                }
                Op::SetSelfWide { src, width, offset } => {
                    touched!(this);
                    copy!(
                        &mut heap.words[this_base + offset as usize..],
                        &registers[src as usize..],
                        width
                    );
                }
                Op::GetField { dst, object, offset } => {
                    reg!(dst) = heap.words[(live!(object).base + offset) as usize]
                }
                Op::GetSelfField { dst, object, offset, field } => {
                    reg!(object) = own!(offset);
                    both!(reg!(dst) = heap.words[(live!(object).base + field) as usize]);
                }
                Op::GetCastField { dst, object, offset, class, field, .. } => {
                    let holder = ObjId(own!(offset));
                    if !heap.is_a(holder, class) {
                        slow!();
                    }
                    reg!(object) = holder.0;
                    reg!(dst) = heap.words[heap.header(holder).base as usize + field as usize];
                    skip!(2);
                }
                Op::SetField { src, object, offset } => {
                    let header = live!(object);
                    touched!(ObjId(reg!(object)));
                    let at = (header.base + offset) as usize;
                    heap.words[at] = reg!(src);
                }
                Op::GetFieldWide { dst, object, width, offset } => {
                    let at = (live!(object).base + offset) as usize;
                    copy!(&mut registers[dst as usize..], &heap.words[at..], width);
                }
                Op::SetFieldWide { src, object, width, offset } => {
                    let header = live!(object);
                    touched!(ObjId(reg!(object)));
                    let at = (header.base + offset) as usize;
                    copy!(&mut heap.words[at..], &registers[src as usize..], width);
                }
                Op::ClassDefaults { dst, src } => {
                    reg!(dst) =
                        heap.as_class(ObjId(reg!(src))).map_or(0, |class| heap.defaults(class).0)
                }
                Op::ObjectDefaults { dst, src } => {
                    reg!(dst) = heap
                        .live(ObjId(reg!(src)))
                        .map_or(0, |object| heap.defaults(heap.class_of(object)).0)
                }
                Op::SelfDefaults { dst } => reg!(dst) = heap.defaults(heap.class_of(this)).0,

                Op::Bound { index, len, .. } if reg!(index) >= len => slow!(),
                Op::Bound { dst, index, stride, .. } => reg!(dst) = reg!(index) * u32::from(stride),
                Op::GetItem { dst, bound, index, len, offset, of_self } => {
                    let index = or_slow!(Some(reg!(index)).filter(|&index| index < len));
                    reg!(bound) = index;
                    reg!(dst) = if of_self { own!(offset + index) } else { reg!(offset + index) };
                    skip!(1);
                }
                Op::SetItem { src, bound, index, len, offset, of_self } => {
                    let index = or_slow!(Some(reg!(index)).filter(|&index| index < len));
                    if of_self {
                        touched!(this);
                        own!(offset + index) = reg!(src);
                    } else {
                        reg!(offset + index) = reg!(src);
                    }
                    reg!(bound) = index;
                    skip!(1);
                }
                Op::Load { dst, address } => {
                    or_slow!(calling!(load(
                        heap,
                        registers,
                        this,
                        &code_of(function).addresses[address as usize],
                        dst
                    )))
                }
                Op::Store { src, address } => {
                    or_slow!(calling!(store(
                        heap,
                        registers,
                        this,
                        &code_of(function).addresses[address as usize],
                        src
                    )))
                }
                Op::Own { dst, address } => {
                    let address = calling!(&code_of(function).addresses[address as usize]);
                    let place = find(heap, registers, this, address, true);
                    reg!(dst) = or_slow!(place.map(|words| words[0]).filter(|&array| array != 0));
                }
                Op::OwnSelf { dst, offset } => {
                    touched!(this);
                    reg!(dst) = or_slow!(Some(own!(offset)).filter(|&array| array != 0));
                }

                Op::Length { dst, array } => reg!(dst) = array!(reg!(array)).len,
                Op::SelfLength { dst, offset } => {
                    reg!(dst) = array!(own!(offset)).len;
                    skip!(1);
                }
                Op::GetElement { dst, array, index } => {
                    reg!(dst) = *or_slow!(array!(reg!(array)).words.get(reg!(index) as usize))
                }
                Op::GetSelfElement { dst, index, offset, .. } => {
                    reg!(dst) = *or_slow!(array!(own!(offset)).words.get(reg!(index) as usize));
                    skip!(1);
                }
                Op::SetElement { src, array, index } => {
                    or_slow!(heap.arrays.put(ArrayId(reg!(array)), reg!(index), reg!(src)))
                }
                Op::SetSelfElement { src, index, offset, .. } => {
                    touched!(this);
                    let array = ArrayId(own!(offset));
                    or_slow!(heap.arrays.put(array, reg!(index), reg!(src)));
                    skip!(1);
                }
                Op::GetPart { dst, array, index, offset, width } => {
                    let from = or_slow!(part(&mut array!(reg!(array)), reg!(index), offset.into()));
                    copy!(&mut registers[dst as usize..], from, width);
                }
                Op::GetSelfPart { dst, index, offset, part: at, width, .. } => {
                    let array = own!(offset);
                    let from = or_slow!(part(&mut array!(array), reg!(index), at.into()));
                    copy!(&mut registers[dst as usize..], from, width);
                    skip!(1);
                }
                Op::SetPart { src, array, index, offset, width, .. } => {
                    let to = or_slow!(part(&mut array!(reg!(array)), reg!(index), offset.into()));
                    copy!(to, &registers[src as usize..], width);
                }
                Op::SetSelfPart { src, index, offset, part: at, width, .. } => {
                    touched!(this);
                    let array = own!(offset);
                    copy!(
                        or_slow!(part(&mut array!(array), reg!(index), at.into())),
                        &registers[src as usize..],
                        width
                    );
                    skip!(1);
                }
                Op::Reach { array, index } if reg!(index) < array!(reg!(array)).len => {}
                Op::Next { dst, list, to } => {
                    let position = list as usize + 1;
                    let rows = &array!(reg!(list));
                    let object = |row: u32| rows.words[(row * rows.stride) as usize];
                    let found =
                        (reg!(position)..rows.len).find(|&row| heap.is_live(ObjId(object(row))));
                    reg!(dst) = found.map_or(0, object);
                    reg!(position) = found.map_or(rows.len, |row| row + 1);
                    jump_if!(found.is_none(), to);
                }

                Op::Call { at, function: callee, .. } => {
                    call!(callee, this, heap.header(this), at, 0)
                }
                Op::PassAndCall { dst, a, imm, at, function: callee } => {
                    both!(reg!(dst) = reg!(a).wrapping_add_signed(imm));
                    call!(callee, this, heap.header(this), at, 0);
                }
                Op::PassAndCallVirtual { dst, a, imm, at, slot } => {
                    both!(reg!(dst) = reg!(a).wrapping_add_signed(imm));
                    let header = heap.header(this);
                    call!(
                        schema.dispatch[header.table as usize + slot as usize],
                        this,
                        header,
                        at,
                        0
                    );
                }
                Op::CallVirtual { at, slot, .. } => {
                    let header = heap.header(this);
                    call!(
                        schema.dispatch[header.table as usize + slot as usize],
                        this,
                        header,
                        at,
                        0
                    );
                }
                Op::CallOn { object, at, function: callee, .. } => {
                    call!(callee, ObjId(reg!(object)), heap.header(ObjId(reg!(object))), at, 0)
                }
                Op::CallVirtualOn { object, at, slot, .. } => {
                    let header = heap.header(ObjId(reg!(object)));
                    call!(
                        schema.dispatch[header.table as usize + slot as usize],
                        ObjId(reg!(object)),
                        header,
                        at,
                        0
                    );
                }
                Op::GuardedCall { object, at, slot, .. } => {
                    let header = live!(object);
                    call!(
                        schema.dispatch[header.table as usize + slot as usize],
                        header.live_id,
                        header,
                        at,
                        1
                    );
                }
                Op::CallNative { at, given, function } => {
                    let Some(Native::Leaf(native)) = &runtime.natives[function.0 as usize] else {
                        break Stop::Native { at, given, function };
                    };
                    calling!(native(&mut heap.strings, &mut registers[at as usize..], given));
                    check_memory!();
                }
                Op::Guard { object, .. } => _ = live!(object),
                Op::New { dst, at } => {
                    let (outer, is_named, class) =
                        (ObjId(reg!(at)), reg!(at as usize + 1) != 0, ObjId(reg!(at as usize + 2)));
                    let class = heap
                        .as_class(class)
                        .filter(|class| runtime.is_plainly_made[class.0 as usize] && !is_named);
                    let class = or_slow!(class);
                    calling!(
                        reg!(dst) =
                            heap.instantiate(class, outer, Name::NONE, ObjectFlags::empty()).0
                    );
                    check_memory!();
                }
                Op::Return => leave!(),
                Op::ReturnWord { src } => leave!(reg!(src)),
                Op::ReturnImm { value } => leave!(value),
                Op::ReturnSelf { offset } => leave!(own!(offset)),
                Op::ReturnSum { a, b } => leave!(reg!(a).wrapping_add(reg!(b))),

                // State code is always the frame at the floor.
                Op::Checkpoint if states.is_interrupted() => break Stop::Returned,
                Op::Wait if states.begins_wait(function, pc!() as u32) => break Stop::Returned,
                Op::Checkpoint | Op::Wait => {}
                Op::Probe { is_write: false, .. } if accesses.is_servers => {}
                Op::Probe { object, field, is_write: false } => calling!({
                    let object = object.map_or(Some(this), |at| heap.live(ObjId(reg!(at))));
                    if let Some(object) = object {
                        let frame = Frame { function, pc: pc!() as u32, base, this };
                        accesses.note_read(&runtime.program, heap, &frame, (object, field));
                    }
                }),

                // The note has the chain of calls, so this frame joins the others for a moment.
                Op::Probe { object, field, is_write: true } if function != CHUNK => calling!({
                    let object = object.map_or(Some(this), |at| heap.live(ObjId(reg!(at))));
                    if let Some(object) = object {
                        frames.push(Frame { function, pc: pc!() as u32, base, this });
                        let is_remote = self.has_users_cause;
                        let program = &runtime.program;
                        accesses.note_write(program, heap, frames, (object, field), is_remote);
                        frames.pop();
                    }
                }),

                // With a wildcard here, each op would pay for a check of its number.
                Op::Constant { .. }
                | Op::Unshare { .. }
                | Op::ToText { .. }
                | Op::FromText { .. }
                | Op::VectorToRotator { .. }
                | Op::RotatorToVector { .. }
                | Op::JumpSameValue { .. }
                | Op::Refresh { .. }
                | Op::Notify { .. }
                | Op::SetLength { .. }
                | Op::Reach { .. }
                | Op::Insert { .. }
                | Op::Remove { .. }
                | Op::CallGlobal { .. }
                | Op::GotoLabel { .. }
                | Op::AssertionFailed
                | Op::Broken
                | Op::Record { .. }
                | Op::Probe { .. } => {
                    // A constant would be loaded before the dispatch, for all of them.
                    cold_path();
                    break black_box(Stop::Slow);
                }
            }
        };
        budget.left.rounds = rounds;
        frames.push(Frame { function, pc: pc!() as u32, base, this });
        stop
    }
}

#[inline(always)]
fn window(stack: &mut [u32], base: u32) -> Option<&mut Registers> {
    stack.get_mut(base as usize..base as usize + WINDOW)?.try_into().ok()
}

/// The words of an array from `offset` of an element on, if it has that element.
#[inline(always)]
fn part(array: &mut Array, index: u32, offset: usize) -> Option<&mut [u32]> {
    (index < array.len).then(|| &mut array.words[(index * array.stride) as usize + offset..])
}

/// The words from a place in the heap on, if they can be used with no more ado.
#[inline(always)]
fn find<'h>(
    heap: &'h mut Heap,
    registers: &Registers,
    this: ObjId,
    place: &Address,
    is_write: bool,
) -> Option<&'h mut [u32]> {
    let offset = offset_of(registers, place);
    let object = match place.root {
        Root::Frame => return None,
        Root::This => this,
        Root::Object(object) => heap.live(ObjId(registers[object as usize]))?,
        Root::Element { array, index } => {
            return part(
                &mut heap.arrays[ArrayId(registers[array as usize])],
                registers[index as usize],
                offset,
            );
        }
    };
    let Header { base, stamp, .. } = *heap.header(object);
    (!is_write || stamp == heap.epoch).then(|| &mut heap.words[base as usize + offset..])
}

#[inline(always)]
fn offset_of(registers: &Registers, place: &Address) -> usize {
    (place.offset + place.index.map_or(0, |index| registers[index as usize])) as usize
}

#[inline(never)]
fn load(
    heap: &mut Heap,
    registers: &mut Registers,
    this: ObjId,
    place: &Address,
    dst: Reg,
) -> Option<()> {
    if matches!(place.root, Root::Frame) {
        shift(registers, offset_of(registers, place), dst.into(), place.width);
    } else {
        let from = find(heap, registers, this, place, false)?;
        copy(&mut registers[dst as usize..], from, place.width);
    }
    Some(())
}

#[inline(never)]
fn store(
    heap: &mut Heap,
    registers: &mut Registers,
    this: ObjId,
    place: &Address,
    src: Reg,
) -> Option<()> {
    if matches!(place.root, Root::Frame) {
        shift(registers, src.into(), offset_of(registers, place), place.width);
    } else {
        copy(find(heap, registers, this, place, true)?, &registers[src as usize..], place.width);
    }
    Some(())
}

#[inline(always)]
fn shift(registers: &mut Registers, from: usize, to: usize, width: u32) {
    match width {
        1 => registers[to] = registers[from],
        _ => registers.copy_within(from..from + width as usize, to),
    }
}

#[inline(always)]
fn copy(to: &mut [u32], from: &[u32], width: u32) {
    match width {
        1 => to[0] = from[0],
        _ => to[..width as usize].copy_from_slice(&from[..width as usize]),
    }
}
