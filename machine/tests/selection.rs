//! What selection makes of constants, hardware registers and uniform values, and what it refuses.

mod harness;

use harness::{compiled, shader};
use nir::Scalar;
use nir_machine::mca::Report;
use nir_machine::{Memory, Target, evaluate};

const FLOAT: &str = "var @r: output f32 [location=0]";
const INT: &str = "var @r: output u32 [location=0]";

/// The listing of code that gives `%r`, once it has been seen to give the right results.
fn listing(target: &str, declarations: &str, code: &str) -> String {
    let source = shader(declarations, &format!("{code}\nstore @r, %r"));
    assert!(harness::agree(&source, Target::named(target).unwrap(), false, 0..1, 1e-6) > 0);
    compiled(&source, target).unwrap().to_string()
}

#[test]
fn r600_moves_a_constant_only_where_a_limit_forces_it() {
    for (code, moves, operands) in [
        ("%r = fadd %uf.z, -|%fa.x|", 0, "CONST[0, 0].z, -|T"),
        ("%r = fmul -|%uf.w|, %uf.x", 0, "-|CONST[0, 0].w|, CONST[0, 0].x"),
        ("%r = ffma %fa.x, -0.5, 3.25", 0, "-0.5, 3.25"),
        ("%m = extract %um, 0, 0; %r = ffma %uf.x, %uf.y, %m", 0, "CONST[0, 0].x, CONST[0, 0].y, CONST[0, 10].x"),
        ("%m = extract %um, 0, 0; %r = ffma %uf.x, %uf.z, %m", 1, "CONST[0, 0].x, CONST[0, 0].z, T"),
        ("%r = ffma |%uf.x|, %fa.x, %fa.y", 1, "|CONST[0, 0].x|"),
    ] {
        let listing = listing("r600", FLOAT, code);
        assert!(listing.contains(operands) && listing.matches("MOV").count() == moves, "{code}\n{listing}");
    }
}

#[test]
fn r600_starts_a_clause_for_a_third_buffer_and_for_the_129th_slot() {
    let buffers: String = (1..4).map(|at| format!("var @b{at}: uniform $U [set=1, binding={at}]\n")).collect();
    let add = |at| format!("%p{at} = element @b{at}, 0, 0; %c{at} = load %p{at}; %x{at} = fadd %x{}, %c{at}\n", at - 1);
    let square = |at| format!("%x{at} = fmul %x{0}, %x{0}\n", at - 1);
    let cases = [((1..4).map(add).collect::<String>(), 3, [2, 1]), ((1..131).map(square).collect(), 130, [128, 2])];
    for (code, last, slots) in cases {
        let source = shader(&format!("{buffers}{FLOAT}"), &format!("%x0 = mov %fa.x\n{code}store @r, %x{last}"));
        let program = compiled(&source, "r600").unwrap();
        assert_eq!(program.encoded().map(|words| words.len() / 2 - 1).collect::<Vec<_>>(), slots, "{program}");
    }
}

#[test]
fn r600_fills_all_five_slots() {
    let listing = listing("r600", FLOAT, "%v = fadd %fa, 2.0;  %e = exp2 %fa.x; %d = dot %v, %v; %r = fadd %d, %e");
    assert!(
        listing.split('*').any(|group| group.matches("ADD ").count() + group.matches("EXP").count() >= 4),
        "{listing}"
    );
}

#[test]
fn gfx10_keeps_uniform_values_on_the_scalar_unit() {
    let listing = listing("gfx10", INT, "%u = imul %ui.x, %ui.y; %r = imul %u, %ia.x");
    assert!(listing.contains("s_mul_i32 s") && listing.contains("v_mul_lo_u32 v"), "{listing}");
}

#[test]
fn a_uniform_value_that_leaves_a_divergent_loop_is_kept_for_each_lane() {
    let code = "%trips = iand %ia.x, 3
        start:
        loop {
        body:
          %i: u32 = phi start: 0, body: %next
          %next = iadd %i, 1; %signed: i32 = bitcast %next; %done = uge %i, %trips
          if %done { break }
        }
        %r: u32 = imul %signed, 5";
    assert!(listing("gfx10", INT, code).contains("s_add_u32"));
}

#[test]
fn a_region_is_direct_only_at_a_constant_offset() {
    for (target, direct, indirect) in [("gen", "mov.region", "mov.indirect"), ("gfx10", "v_readlane", "ds_bpermute")] {
        let fixed = listing(target, INT, "%x = mov %ia.x; %r = region 3, %x");
        let varying = listing(target, INT, "%x = mov %ia.x; %i = iand %ib.x, 7; %r = region %i, %x");
        assert!(fixed.contains(direct) && !fixed.contains(indirect), "{fixed}");
        assert!(varying.contains(indirect) && !varying.contains(direct), "{varying}");
        listing(target, INT, "%r = read_register [kind=lane_id]");
    }
}

#[test]
fn each_timestamp_is_one_read_even_in_a_lone_lane() {
    let code = "%a: $Time = read_timestamp; %b: $Time = read_timestamp
        %first = extract %a, 0; %last = extract %b, 0; %event = extract %b, 1; %ticks = isub %last, %first
        %words: u32x2 = bitcast %ticks; %r: u32x3 = construct %words, %event";
    let declarations = "struct $Time { u64, u32 }\nvar @r: output u32x3 [location=0]";
    let source = shader(declarations, &format!("{code}\nstore @r, %r"));
    for (target, read) in [("gen", "tm0"), ("gfx10", "s_memtime")] {
        assert_eq!(listing(target, declarations, code).matches(read).count(), 2);
        let mut memory = Memory::default();
        evaluate(&compiled(&source, target).unwrap(), 1, &mut memory).unwrap();
        assert_eq!(memory.read("r", Some(0), 4, Scalar::U32), 1, "the high word comes from a lane that does not run");
    }
    assert_eq!(compiled(&source, "r600").unwrap_err().to_string(), "r600 lacks a `timestamp` register");
}

#[test]
fn a_shader_that_does_not_fit_is_told_its_pressure() {
    let chain: String = (1..300).map(|at| format!("%x{at} = sin %x{}\n", at - 1)).collect();
    let sum: String = (0..299).rev().map(|at| format!("%s{at} = fadd %s{}, %x{at}\n", at + 1)).collect();
    let source = shader(FLOAT, &format!("%x0 = mov %fa.x\n{chain}%s299 = mov %x299\n{sum}store @r, %s0"));
    let error = compiled(&source, "gfx10").unwrap_err().to_string();
    assert!(error.contains("gfx10 has 256 vector registers") && error.contains("300 words live"), "{error}");
    assert!((75..=96).contains(&compiled(&source, "r600").unwrap().usage()[0].registers));
}

#[test]
fn recursion_is_refused_by_name() {
    let source = shader("fn @again() { call @again(); memory_barrier }", "call @again()");
    assert!(compiled(&source, "gen").unwrap_err().to_string().starts_with("gen lacks a call stack, and `@again`"));
}

#[test]
fn listings_and_reports_match_their_snapshots() {
    for target in Target::ALL {
        let program = compiled(include_str!("../../fixtures/machine/lights.nir"), target.name()).unwrap();
        let report = Report::new(&program);
        let dispatching = report.timeline.chunk_by(|a, b| (a.block, a.dispatched) == (b.block, b.dispatched));
        let runs = |number| report.blocks.iter().find(|block| block.number == number).unwrap().weight;
        assert_eq!(dispatching.map(|group| runs(group[0].block)).sum::<f64>() + report.stalled(), report.cycles);
        insta::assert_snapshot!(target.name(), format!("{program}\n{report:#}"));
    }
}
