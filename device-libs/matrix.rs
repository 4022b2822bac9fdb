//! Writes the IR for the matrix instructions, whose operands Rust cannot spell: vectors of 16-bit
//! floats, and pointers into shared memory.
//!
//! Fragments pass through pointers to arrays of 32-bit registers, which inlining removes.

/// `count` registers of type `ty` loaded from `%name`: the instructions, and the arguments.
fn registers(name: &str, ty: &str, count: usize) -> (String, String) {
    let load = |n| {
        format!(
            "  %{name}{n}.at = getelementptr i32, ptr %{name}, i32 {n}\n  %{name}{n} = load {ty}, ptr %{name}{n}.at, align 4\n"
        )
    };
    (
        (0..count).map(load).collect(),
        (0..count).map(|n| format!("{ty} %{name}{n}")).collect::<Vec<_>>().join(", "),
    )
}

/// A convergent function of pointers that makes `call`, and stores any result through `%out`.
///
/// The call itself is marked too. LLVM does not declare `mma.sync` convergent, and after inlining
/// would move it into a branch that only some lanes take.
fn function(name: &str, parameters: &str, before: &str, result: &str, call: &str) -> String {
    let call = match result {
        "void" => format!("call void @llvm.{call} convergent"),
        // Code generation forgets that gfx11's WMMA is convergent, and sinks it into the branch
        // that uses it. An empty convergent instruction that needs the result holds it in place.
        _ if name.starts_with("wmma_gfx11") => format!(
            "%free = call {result} @llvm.{call} convergent
  %result = call {result} asm \"\", \"=v,0\"({result} %free) convergent nounwind memory(none)
  store {result} %result, ptr %out, align 4"
        ),
        _ => format!(
            "%result = call {result} @llvm.{call} convergent\n  store {result} %result, ptr %out, align 4"
        ),
    };
    format!(
        "\ndefine weak_odr hidden void @__twinlane_{name}({parameters}) #1 {{\n{before}  {call}\n  ret void\n}}\n"
    )
}

const PRODUCT: &str = "ptr %out, ptr %a, ptr %b, ptr %c";

pub fn nvptx() -> String {
    let mut ir = String::new();
    let cast = "  %shared = addrspacecast ptr %row to ptr addrspace(3)\n";
    for (count, result) in [(1, "i32"), (2, "{ i32, i32 }"), (4, "{ i32, i32, i32, i32 }")] {
        for form in [format!("x{count}"), format!("x{count}.trans")] {
            let (name, shape) = (
                form.replace('.', "_"),
                format!("sync.aligned.m8n8.{form}.b16.p3(ptr addrspace(3) %shared"),
            );
            ir += &function(
                &format!("ldmatrix_{name}"),
                "ptr %row, ptr %out",
                cast,
                result,
                &format!("nvvm.ldmatrix.{shape})"),
            );
            let (loads, values) = registers("in", "i32", count);
            let call = format!("nvvm.stmatrix.{shape}, {values})");
            ir += &function(
                &format!("stmatrix_{name}"),
                "ptr %row, ptr %in",
                &(loads + cast),
                "void",
                &call,
            );
        }
    }
    for (element, ty, suffix) in [("f16", "<2 x half>", "f32.f32"), ("bf16", "i32", "bf16")] {
        for k in [8, 16] {
            let [a, b, c] =
                [registers("a", ty, k / 4), registers("b", ty, k / 8), registers("c", "float", 4)];
            let call = format!("nvvm.mma.m16n8k{k}.row.col.{suffix}({}, {}, {})", a.1, b.1, c.1);
            ir += &function(
                &format!("mma_k{k}_{element}"),
                PRODUCT,
                &(a.0 + &b.0 + &c.0),
                "{ float, float, float, float }",
                &call,
            );
        }
    }
    ir
}

pub fn amdgcn() -> String {
    let mut ir = String::new();
    for (name, operand, sums, intrinsic, controls) in [
        ("mfma_f16", "<4 x half>", 4, "mfma.f32.16x16x16f16", ", i32 0, i32 0, i32 0"),
        ("mfma_bf16", "<4 x i16>", 4, "mfma.f32.16x16x16bf16.1k", ", i32 0, i32 0, i32 0"),
        ("wmma_gfx11_f16", "<16 x half>", 8, "wmma.f32.16x16x16.f16.v8f32.v16f16", ""),
        ("wmma_gfx11_bf16", "<16 x i16>", 8, "wmma.f32.16x16x16.bf16.v8f32.v16i16", ""),
        ("wmma_gfx12_f16", "<8 x half>", 8, "wmma.f32.16x16x16.f16.v8f32.v8f16", ""),
        ("wmma_gfx12_bf16", "<8 x i16>", 8, "wmma.f32.16x16x16.bf16.v8f32.v8i16", ""),
    ] {
        let result = format!("<{sums} x float>");
        let [a, b, c] =
            [registers("a", operand, 1), registers("b", operand, 1), registers("c", &result, 1)];
        let call = format!("amdgcn.{intrinsic}({}, {}, {}{controls})", a.1, b.1, c.1);
        ir += &function(name, PRODUCT, &(a.0 + &b.0 + &c.0), &result, &call);
    }
    ir
}
