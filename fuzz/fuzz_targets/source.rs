//! A change to source files: the front ends, test expansion, comparison and the rules on code.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| unweaken_fuzz::judge_change(input));
