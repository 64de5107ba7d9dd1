//! Scalar code compiled by Cranelift. Arithmetic is inline, and the rest calls the shared primitives.

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, SigRef, Value, types};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, ModuleError, default_libcall_names};
use stan_autodiff::Op;

use super::{Address, Instruction, ScalarCode};

/// Beyond this many instructions in all, compiling would take longer than it saves.
const MOST_INSTRUCTIONS: usize = 150_000;

/// Takes the memory, the first row, the number of rows and the bytes between them. Gives 0 where a
/// requirement failed.
pub(crate) type NativeFunction = unsafe extern "C" fn(*mut f64, *const u32, usize, isize) -> u8;

/// Owns the executable memory, and each function's constants.
pub(crate) struct Native(Option<JITModule>, Vec<Vec<f64>>);

// SAFETY: the module is not touched again until it is dropped, and its code only reads and writes
// the memory that each caller passes.
unsafe impl Sync for Native {}

impl Drop for Native {
    fn drop(&mut self) {
        if let Some(module) = self.0.take() {
            // SAFETY: `ScalarCode::run` requires its `Native` to be alive.
            unsafe { module.free_memory() };
        }
    }
}

impl Native {
    /// Gives functions to loops, and to codes of `shortest` instructions or more.
    /// `None` where this system has no native back end, or forbids
    /// executable memory; the codes are then interpreted.
    pub fn compile(codes: &mut [ScalarCode], shortest: usize) -> Option<Native> {
        let is_worthwhile = |code: &ScalarCode| code.is_loop || code.instructions.len() >= shortest;
        if !codes.iter().any(is_worthwhile)
            || !cfg!(any(target_arch = "x86_64", target_arch = "aarch64"))
        {
            return None;
        }
        let verifies = if cfg!(debug_assertions) { "true" } else { "false" };
        let flags =
            [("opt_level", "none"), ("enable_verifier", verifies), ("unwind_info", "false")];
        let module = JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names()).ok()?);
        let mut native = Native(Some(module), Vec::new());
        let module = native.0.as_mut()?;
        let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
        let mut budget = MOST_INSTRUCTIONS;
        let mut functions = Vec::new();
        for (index, code) in codes.iter().enumerate().filter(|(_, code)| is_worthwhile(code)) {
            if !code.is_loop {
                let Some(left) = budget.checked_sub(code.instructions.len()) else { continue };
                budget = left;
            }
            context.func.signature.params = vec![AbiParam::new(types::I64); 4];
            context.func.signature.returns = vec![AbiParam::new(types::I8)];
            let id = module.declare_anonymous_function(&context.func.signature).ok()?;
            let constants = code.constants();
            let builder = FunctionBuilder::new(&mut context.func, &mut scratch);
            translate(module, builder, code, constants.as_ptr());
            native.1.push(constants);
            let defined = module.define_function(id, &mut context);
            debug_assert!(!matches!(defined, Err(ModuleError::Compilation(_))), "{defined:?}");
            defined.ok()?;
            module.clear_context(&mut context);
            functions.push((index, id));
        }
        module.finalize_definitions().ok()?;
        for (index, id) in functions {
            // SAFETY: the function was built with this signature, in the platform's calling convention.
            codes[index].native = Some(unsafe {
                std::mem::transmute::<*const u8, NativeFunction>(module.get_finalized_function(id))
            });
        }
        Some(native)
    }
}

/// An instruction can take a constant straight from memory, where one in the code would cost two more.
fn translate(
    module: &JITModule,
    mut builder: FunctionBuilder<'_>,
    code: &ScalarCode,
    constants: *const f64,
) {
    let mut signature = module.make_signature();
    signature.params = [types::F64, types::F64, types::I32].map(AbiParam::new).to_vec();
    signature.returns = vec![AbiParam::new(types::F64)];
    let primitive = builder.import_signature(signature);

    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let [memory, first_row, count, stride] =
        [0, 1, 2, 3].map(|position| builder.block_params(entry)[position]);
    let holds = builder.ins().iconst(types::I8, 1);
    let constants = builder.ins().iconst(types::I64, constants.expose_provenance() as i64);
    let mut translator =
        Translator { builder, primitive, memory, constants, row: first_row, holds };
    if code.is_loop {
        let builder = &mut translator.builder;
        let (body, exit) = (builder.create_block(), builder.create_block());
        let [row, left, still_holds] =
            [types::I64, types::I64, types::I8].map(|ty| builder.append_block_param(body, ty));
        builder.ins().jump(body, &[first_row.into(), count.into(), holds.into()]);
        builder.switch_to_block(body);
        (translator.row, translator.holds) = (row, still_holds);
        translator.body(code);
        let builder = &mut translator.builder;
        let (row, left) = (builder.ins().iadd(row, stride), builder.ins().iadd_imm_s(left, -1));
        builder.ins().brif(
            left,
            body,
            &[row.into(), left.into(), translator.holds.into()],
            exit,
            &[],
        );
        builder.switch_to_block(exit);
    } else {
        translator.body(code);
    }
    let Translator { mut builder, holds, .. } = translator;
    builder.ins().return_(&[holds]);
    builder.seal_all_blocks();
    builder.finalize(module.target_config());
}

struct Translator<'a> {
    builder: FunctionBuilder<'a>,
    primitive: SigRef,
    memory: Value,
    constants: Value,
    row: Value,
    holds: Value,
}

impl Translator<'_> {
    fn body(&mut self, code: &ScalarCode) {
        // Data in a table is aligned only as its other entries are.
        let flags = MemFlagsData::new().with_notrap();
        let mut values: Vec<Value> = Vec::with_capacity(code.instructions.len());
        let mut constant_offset = -8;
        for &instruction in &code.instructions {
            let value = match instruction {
                Instruction::Constant(_) => {
                    constant_offset += 8;
                    self.builder.ins().load(types::F64, flags, self.constants, constant_offset)
                }
                Instruction::Load(address) => {
                    let (base, offset) = self.address(address);
                    self.builder.ins().load(types::F64, flags, base, offset)
                }
                Instruction::Apply(op, a, b) => {
                    self.apply(op, values[a as usize], values[b as usize])
                }
                Instruction::Store(address, x) | Instruction::AddTo(address, x) => {
                    let ((base, offset), mut x) = (self.address(address), values[x as usize]);
                    if matches!(instruction, Instruction::AddTo(..)) {
                        let old = self.builder.ins().load(types::F64, flags, base, offset);
                        x = self.builder.ins().fadd(x, old);
                    }
                    self.builder.ins().store(flags, x, base, offset);
                    x
                }
                Instruction::Require(x, lower, upper) => {
                    self.require(values[x as usize], lower, upper)
                }
            };
            values.push(value);
        }
    }

    fn address(&mut self, address: Address) -> (Value, i32) {
        let (base, offset) = match address {
            Address::Fixed(place) => (self.memory, place),
            Address::InTable(column) => return (self.row, column as i32 * 4),
            Address::InRow { column, offset } => {
                let place = self.builder.ins().uload32(
                    MemFlagsData::trusted(),
                    self.row,
                    column as i32 * 4,
                );
                let bytes = self.builder.ins().ishl_imm_u(place, 3);
                (self.builder.ins().iadd(self.memory, bytes), offset)
            }
        };
        let bytes = i64::from(offset) * 8;
        i32::try_from(bytes)
            .map_or_else(|_| (self.builder.ins().iadd_imm_s(base, bytes), 0), |bytes| (base, bytes))
    }

    fn require(&mut self, x: Value, lower: f64, upper: f64) -> Value {
        // One comparison is enough to catch NaN.
        let sides = [(lower, FloatCC::GreaterThanOrEqual), (upper, FloatCC::LessThanOrEqual)];
        for &(bound, comparison) in &sides[..if upper == f64::INFINITY { 1 } else { 2 }] {
            let bound = self.builder.ins().f64const(bound);
            let holds = self.builder.ins().fcmp(comparison, x, bound);
            self.holds = self.builder.ins().band(self.holds, holds);
        }
        x
    }

    fn choose(
        &mut self,
        comparison: FloatCC,
        [a, b]: [Value; 2],
        [then, otherwise]: [Value; 2],
    ) -> Value {
        let holds = self.builder.ins().fcmp(comparison, a, b);
        self.builder.ins().select(holds, then, otherwise)
    }

    fn apply(&mut self, op: Op, a: Value, b: Value) -> Value {
        // Cranelift drops whichever of these goes unused.
        let mut units = || [0.0, 1.0].map(|x| self.builder.ins().f64const(x));
        match op {
            Op::Add => self.builder.ins().fadd(a, b),
            Op::Sub => self.builder.ins().fsub(a, b),
            Op::Mul => self.builder.ins().fmul(a, b),
            Op::Div => self.builder.ins().fdiv(a, b),
            Op::Exact => a,
            Op::Neg => self.builder.ins().fneg(a),
            Op::Abs => self.builder.ins().fabs(a),
            Op::Floor => self.builder.ins().floor(a),
            Op::Square => self.builder.ins().fmul(a, a),
            Op::Sqrt => self.builder.ins().sqrt(a),
            Op::Less | Op::LessOrEqual | Op::Equal => {
                let [zero, one] = units();
                let comparison = match op {
                    Op::Less => FloatCC::LessThan,
                    Op::LessOrEqual => FloatCC::LessThanOrEqual,
                    _ => FloatCC::Equal,
                };
                self.choose(comparison, [a, b], [one, zero])
            }
            Op::When | Op::Unless | Op::Scale => {
                let [zero, _] = units();
                let kept = if op == Op::Scale { self.builder.ins().fmul(a, b) } else { b };
                self.choose(
                    FloatCC::NotEqual,
                    [a, zero],
                    if op == Op::Unless { [zero, kept] } else { [kept, zero] },
                )
            }
            Op::Min | Op::Max => {
                let best = self.choose(
                    FloatCC::LessThan,
                    if op == Op::Min { [a, b] } else { [b, a] },
                    [a, b],
                );
                self.choose(FloatCC::Unordered, [b, b], [a, best])
            }
            Op::InvLogitGiven => {
                let [zero, one] = units();
                let (above, below) = (
                    self.choose(FloatCC::LessThan, [a, zero], [b, one]),
                    self.builder.ins().fadd(b, one),
                );
                self.builder.ins().fdiv(above, below)
            }
            _ => {
                let function = self.builder.ins().iconst(types::I64, primitive(op) as usize as i64);
                let op = self.builder.ins().iconst(types::I32, op as i64);
                let call = self.builder.ins().call_indirect(self.primitive, function, &[a, b, op]);
                self.builder.inst_results(call)[0]
            }
        }
    }
}

/// The function that native code calls for an operation. The commonest operations have their own,
/// which avoids a `match` on every call.
fn primitive(op: Op) -> extern "C" fn(f64, f64, Op) -> f64 {
    macro_rules! function {
        ($op:ident => $chosen:expr) => {{
            extern "C" fn function(a: f64, b: f64, $op: Op) -> f64 {
                $chosen.value(a, b)
            }
            function
        }};
    }
    match op {
        Op::Exp => function!(_op => Op::Exp),
        Op::Log => function!(_op => Op::Log),
        Op::Decay => function!(_op => Op::Decay),
        Op::Log1pExpGiven => function!(_op => Op::Log1pExpGiven),
        _ => function!(op => op),
    }
}
