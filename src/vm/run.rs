//! The interpreter loop.
//!
//! [`Vm::run_plain`] runs ops for as long as nothing out of the ordinary happens, with all that
//! it needs in locals. It leaves any other op, untouched, to `slow`, which may warn, allocate,
//! and call the host.

use super::slow::Next;
use super::{CALL_DEPTH_MAX, CALLS_MAX, Frame, Host, ROUNDS_MAX, Runtime, Vm, WINDOW};
use crate::heap::math::Vector;
use crate::heap::{ArrayId, ObjId, Str};
use crate::schema::{Code, FuncId, Op};

/// Why [`Vm::run_plain`] stopped.
enum Stop {
    Returned,
    /// The op before the frame's `pc` has not been run.
    Slow,
    Runaway,
}

impl<H: Host> Vm<H> {
    /// Runs a frame until it returns.
    pub(super) fn execute(&mut self, mut frame: Frame) {
        let (floor, top) = (self.frames.len(), self.top);
        if floor == 0 {
            (self.rounds_left, self.calls_left) = (ROUNDS_MAX, CALLS_MAX);
        }
        if !self.admits_call() {
            return;
        }
        let (runtime, chunk) = (self.runtime.clone(), self.chunk.clone());
        let code_of = |function: FuncId| {
            runtime
                .program
                .code
                .get(function.0 as usize)
                .or(chunk.as_deref())
                .expect("only a running chunk has no code in the program")
        };
        self.reserve(frame.base as usize);
        loop {
            let stop = self.run_plain(&runtime, chunk.as_deref(), floor, &mut frame);
            if matches!(stop, Stop::Returned) {
                break;
            }
            // While the engine is at work, this frame is one of those that wait.
            let code = code_of(frame.function);
            self.frames.push(frame);
            self.top = (frame.base + code.frame_size) as usize;
            let next = match stop {
                Stop::Slow => self.run_slow(&runtime, code, frame),
                _ => self.runaway(),
            };
            if self.heap.wants_collection() {
                self.collect_mid_script();
            }
            match next {
                _ if self.is_aborting => break,
                Next::Return => break,
                Next::Call(callee) if self.admits_call() => {
                    self.reserve(callee.base as usize);
                    frame = callee;
                    continue;
                }
                Next::Call(_) => break,
                Next::Jump(function, pc) => (frame.function, frame.pc) = (function, pc),
                Next::Go => {}
            }
            self.frames.pop();
        }
        self.frames.truncate(floor);
        self.top = top;
        self.is_aborting &= floor > 0;
    }

    /// Counts a call that is about to start. False after a fatal fault.
    fn admits_call(&mut self) -> bool {
        self.calls_left -= 1;
        if self.frames.len() >= CALL_DEPTH_MAX {
            self.fatal("Infinite script recursion");
        } else if self.calls_left < 0 {
            self.runaway();
        }
        !self.is_aborting
    }

    pub(super) fn runaway(&mut self) -> Next {
        self.fatal("Runaway loop detected");
        Next::Go
    }

    #[cold]
    fn collect_mid_script(&mut self) {
        self.collect_now();
        if self.heap.bytes() > super::MEMORY_BYTES_MAX {
            self.out_of_memory();
        }
    }

    fn run_plain(&mut self, runtime: &Runtime<H>, chunk: Option<&Code>, floor: usize, frame: &mut Frame) -> Stop {
        let Vm { stack, heap, frames, rounds_left, calls_left, states, .. } = self;
        let (codes, schema) = (&runtime.program.code[..], &*runtime.program.schema);
        let ops_of = |function: FuncId| codes.get(function.0 as usize).or(chunk).map_or(&[][..], |code| &code.ops);
        let Frame { mut function, pc, mut base, mut this } = *frame;
        let (mut ops, mut pc, mut rounds) = (ops_of(function), pc as usize, *rounds_left);
        let stack_len = stack.len();
        let mut registers = window(stack, base);
        let mut this_base = heap.header(this).base as usize;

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
                Vector::new(float!($r), float!($r.wrapping_add(1)), float!($r.wrapping_add(2)))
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
                set_float!($r.wrapping_add(1), value.y);
                set_float!($r.wrapping_add(2), value.z);
            }};
        }

        let stop = loop {
            macro_rules! slow {
                () => {
                    break Stop::Slow
                };
            }
            macro_rules! jump_if {
                ($test:expr, $to:expr) => {
                    if $test {
                        let to = $to as usize;
                        rounds -= i64::from(to < pc);
                        if rounds < 0 {
                            break Stop::Runaway;
                        }
                        pc = to;
                    }
                };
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
                ($header:expr) => {
                    if $header.stamp != heap.epoch {
                        slow!()
                    }
                };
            }
            macro_rules! call {
                ($callee:expr, $object:expr, $header:expr, $at:expr) => {{
                    let (callee, object, header): (FuncId, ObjId, &crate::heap::Header) = ($callee, $object, $header);
                    let (code, callee_base) = (&codes[callee.0 as usize], base + u32::from($at));
                    if code.gate & header.gate != 0
                        || frames.len() + 1 >= CALL_DEPTH_MAX
                        || *calls_left <= 0
                        || callee_base as usize + WINDOW > stack_len
                    {
                        slow!();
                    }
                    *calls_left -= 1;
                    frames.push(Frame { function, pc: pc as u32, base, this });
                    (function, ops, pc, base, this, this_base) =
                        (callee, &code.ops, 0, callee_base, object, header.base as usize);
                    registers = window(stack, base);
                }};
            }
            macro_rules! leave {
                () => {{
                    let Some(caller) = frames.get(floor..).and_then(<[Frame]>::last).copied() else {
                        break Stop::Returned;
                    };
                    frames.pop();
                    (function, pc, base, this) = (caller.function, caller.pc as usize, caller.base, caller.this);
                    (ops, this_base, registers) =
                        (ops_of(function), heap.header(this).base as usize, window(stack, base));
                }};
            }

            let op = &ops[pc];
            pc += 1;
            match *op {
                Op::Move { dst, src } => reg!(dst) = reg!(src),
                Op::Copy { dst, src, width: 3 } => set_vector!(dst, vector!(src)),
                Op::Copy { dst, src, width } => {
                    registers.copy_within(src as usize..src as usize + width as usize, dst as usize)
                }
                Op::Word { dst, value } => reg!(dst) = value,
                Op::Zero { dst, width } => registers[dst as usize..][..width as usize].fill(0),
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
                Op::AddImm { dst, a, imm } => set_int!(dst, int!(a).wrapping_add(imm)),
                Op::MulImm { dst, a, imm } => set_int!(dst, int!(a).wrapping_mul(imm)),
                Op::AndImm { dst, a, imm } => reg!(dst) = reg!(a) & imm as u32,
                Op::XorImm { dst, a, imm } => reg!(dst) = reg!(a) ^ imm as u32,
                Op::ShrImm { dst, a, imm } => set_int!(dst, int!(a).wrapping_shr(imm as u32)),

                Op::FloatAdd { dst, a, b } => set_float!(dst, float!(a) + float!(b)),
                Op::FloatSub { dst, a, b } => set_float!(dst, float!(a) - float!(b)),
                Op::FloatMul { dst, a, b } => set_float!(dst, float!(a) * float!(b)),
                Op::FloatDiv { dst, a, b } => set_float!(dst, float!(a) / float!(b)),
                Op::FloatAddImm { dst, a, imm } => set_float!(dst, float!(a) + imm),
                Op::FloatMulImm { dst, a, imm } => set_float!(dst, float!(a) * imm),
                Op::IntToFloat { dst, src } => set_float!(dst, int!(src) as f32),
                Op::FloatToInt { dst, src } => set_int!(dst, float!(src) as i32),

                Op::VectorAdd { dst, a, b } => set_vector!(dst, vector!(a) + vector!(b)),
                Op::VectorSub { dst, a, b } => set_vector!(dst, vector!(a) - vector!(b)),
                Op::VectorMul { dst, a, b } => set_vector!(dst, vector!(a).zip(vector!(b), |a, b| a * b)),
                Op::Scale { dst, a, b } => set_vector!(dst, vector!(a) * float!(b)),
                Op::Shrink { dst, a, b } => {
                    set_vector!(dst, Vector::new(float!(b), float!(b), float!(b)).zip(vector!(a), |b, a| a / b))
                }
                Op::Dot { dst, a, b } => set_float!(dst, vector!(a).dot(vector!(b))),
                Op::Cross { dst, a, b } => set_vector!(dst, vector!(a).cross(vector!(b))),

                Op::CastObject { dst, src, class } => {
                    reg!(dst) = if heap.is_a(ObjId(reg!(src)), class) { reg!(src) } else { 0 }
                }
                Op::CastClass { dst, src, class } => {
                    let fits = heap.as_class(ObjId(reg!(src))).is_some_and(|found| schema.descends(found, class));
                    reg!(dst) = if fits { reg!(src) } else { 0 };
                }

                Op::Jump { to } => jump_if!(true, to),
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
                Op::JumpFloatLess { a, b, when, to } => jump_if!((float!(a) < float!(b)) == when, to),
                Op::JumpFloatLessOrEqual { a, b, when, to } => jump_if!((float!(a) <= float!(b)) == when, to),
                Op::JumpFloatEqual { a, b, when, to } => jump_if!((float!(a) == float!(b)) == when, to),
                Op::JumpFloatLessImm { a, imm, when, to } => jump_if!((float!(a) < imm) == when, to),
                Op::JumpFloatGreaterImm { a, imm, when, to } => jump_if!((float!(a) > imm) == when, to),
                Op::JumpNone { a, when, to } => jump_if!(heap.is_live(ObjId(reg!(a))) != when, to),
                Op::JumpSameObject { a, b, when, to } => {
                    jump_if!((heap.live(ObjId(reg!(a))) == heap.live(ObjId(reg!(b)))) == when, to)
                }
                Op::JumpSameText { a, b, when, to } => {
                    jump_if!(heap.strings.same(Str(reg!(a)), Str(reg!(b))) == when, to)
                }

                Op::GetSelf { dst, offset } => reg!(dst) = heap.words[this_base + offset as usize],
                Op::SetSelf { src, offset } => {
                    touched!(heap.header(this));
                    heap.words[this_base + offset as usize] = reg!(src);
                }
                Op::GetSelfWide { dst, width, offset } => {
                    copy(&mut registers[dst as usize..], &heap.words[this_base + offset as usize..], width)
                }
                Op::SetSelfWide { src, width, offset } => {
                    touched!(heap.header(this));
                    copy(&mut heap.words[this_base + offset as usize..], &registers[src as usize..], width);
                }
                Op::GetField { dst, object, offset } => reg!(dst) = heap.words[(live!(object).base + offset) as usize],
                Op::SetField { src, object, offset } => {
                    let header = live!(object);
                    touched!(header);
                    let at = (header.base + offset) as usize;
                    heap.words[at] = reg!(src);
                }
                Op::GetFieldWide { dst, object, width, offset } => {
                    let at = (live!(object).base + offset) as usize;
                    copy(&mut registers[dst as usize..], &heap.words[at..], width);
                }
                Op::SetFieldWide { src, object, width, offset } => {
                    let header = live!(object);
                    touched!(header);
                    let at = (header.base + offset) as usize;
                    copy(&mut heap.words[at..], &registers[src as usize..], width);
                }
                Op::ClassDefaults { dst, src } => {
                    reg!(dst) = heap.as_class(ObjId(reg!(src))).map_or(0, |class| heap.defaults(class).0)
                }
                Op::ObjectDefaults { dst, src } => {
                    reg!(dst) = heap.live(ObjId(reg!(src))).map_or(0, |object| heap.defaults(heap.class_of(object)).0)
                }
                Op::SelfDefaults { dst } => reg!(dst) = heap.defaults(heap.class_of(this)).0,
                Op::OwnSelf { dst, offset } => {
                    touched!(heap.header(this));
                    match heap.words[this_base + offset as usize] {
                        0 => slow!(),
                        array => reg!(dst) = array,
                    }
                }
                Op::Bound { index, len, .. } if reg!(index) >= len => slow!(),
                Op::Bound { dst, index, stride, .. } => reg!(dst) = reg!(index) * u32::from(stride),

                Op::Length { dst, array } => reg!(dst) = heap.arrays[ArrayId(reg!(array))].len,
                Op::GetElement { dst, array, index } => {
                    match heap.arrays[ArrayId(reg!(array))].words.get(reg!(index) as usize) {
                        Some(&word) => reg!(dst) = word,
                        None => slow!(),
                    }
                }
                Op::SetElement { src, array, index } => {
                    match heap.arrays[ArrayId(reg!(array))].words.get_mut(reg!(index) as usize) {
                        Some(word) => *word = reg!(src),
                        None => slow!(),
                    }
                }
                Op::GetPart { dst, array, index, offset, width } => {
                    let array = &heap.arrays[ArrayId(reg!(array))];
                    if reg!(index) >= array.len {
                        slow!();
                    }
                    let at = (reg!(index) * array.stride) as usize + offset as usize;
                    copy(&mut registers[dst as usize..], &array.words[at..], width);
                }
                Op::SetPart { src, array, index, offset, width, .. } => {
                    let array = &mut heap.arrays[ArrayId(reg!(array))];
                    if reg!(index) >= array.len {
                        slow!();
                    }
                    let at = (reg!(index) * array.stride) as usize + offset as usize;
                    copy(&mut array.words[at..], &registers[src as usize..], width);
                }
                Op::Reach { array, index } if reg!(index) < heap.arrays[ArrayId(reg!(array))].len => {}
                Op::Next { dst, list, to } => {
                    let position = list.wrapping_add(1);
                    let rest = &heap.arrays[ArrayId(reg!(list))].words[reg!(position) as usize..];
                    let found = rest.iter().position(|&word| heap.is_live(ObjId(word)));
                    reg!(dst) = found.map_or(0, |skipped| rest[skipped]);
                    reg!(position) += found.map_or(0, |skipped| skipped as u32 + 1);
                    jump_if!(found.is_none(), to);
                }

                Op::Call { at, function: callee, .. } => call!(callee, this, heap.header(this), at),
                Op::CallVirtual { at, slot, .. } => {
                    let header = heap.header(this);
                    call!(schema.dispatch[header.table as usize + slot as usize], this, header, at);
                }
                Op::CallOn { object, at, function: callee, .. } => {
                    call!(callee, ObjId(reg!(object)), heap.header(ObjId(reg!(object))), at)
                }
                Op::CallVirtualOn { object, at, slot, .. } => {
                    let header = heap.header(ObjId(reg!(object)));
                    call!(schema.dispatch[header.table as usize + slot as usize], ObjId(reg!(object)), header, at);
                }
                Op::Guard { object, .. } => _ = live!(object),
                Op::Return => leave!(),
                Op::ReturnWord { src } => {
                    reg!(0) = reg!(src);
                    leave!();
                }
                Op::Checkpoint if states.exit != super::CodeExit::Interrupted => {}
                _ => slow!(),
            }
        };
        (*frame, *rounds_left) = (Frame { function, pc: pc as u32, base, this }, rounds);
        stop
    }
}

/// The registers of the frame at `base`. Any [`crate::schema::Reg`] is within it, so no op checks bounds.
#[inline(always)]
fn window(stack: &mut [u32], base: u32) -> &mut [u32; WINDOW] {
    stack[base as usize..].first_chunk_mut().expect("the stack is reserved before each call")
}

/// The usual widths are copied without a call to `memcpy`.
#[inline(always)]
fn copy(to: &mut [u32], from: &[u32], width: u16) {
    match width {
        1 => to[0] = from[0],
        3 => to[..3].copy_from_slice(&from[..3]),
        _ => to[..width as usize].copy_from_slice(&from[..width as usize]),
    }
}
