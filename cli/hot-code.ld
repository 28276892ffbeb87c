/* Keeps the code that optimizes a SPIR-V file together, so that a run pages in less of the executable.
   Each function has a section that is named after it; `?` stands for the length before each part of its path.
   A function that is missing here only costs a page fault. */
SECTIONS {
  /* Some of this runs before `main` has asked for huge pages. It lies far from the hot code, which Linux would
     otherwise read ahead into small ones. */
  .text.start-code : {
    *crt*.o(.text) *(.text.main .text.*nir_opt?main* .text.*madvise?* .text.*__rust_* .text.*btree*remove*)
    *(.text.*std?sys* .text.*std?sync* .text.*std?io* .text.*std?fs* .text.*std?path* .text.*std?env*)
  }
  .init : { KEEP(*(SORT_NONE(.init))) }
  .fini : { KEEP(*(SORT_NONE(.fini))) }
} INSERT AFTER .text;

SECTIONS {
  .text.hot-code : ALIGN(2M) {
    *(.text.*tool?main*)
    *(.text.*nir_opt*optimizer* .text.*tool?run_one* .text.*tool?job* .text.*tool?files* .text.*tool?heap* .text.*tables??statistics*)
    *(.text.*tool*args* .text.*tool*spirv_opt* .text.*tool*emit* .text.*RunningPass*)
    *(.text.*clap_builder?parser* .text.*clap_builder*builder* .text.*clap_builder?util* .text.*mkeymap* .text.*clap_lex*)

    *(.text.*nir_spirv?read* .text.*nir_spirv?write* .text.*nir_spirv?binary* .text.*nir_spirv?grammar* .text.*nir_spirv?mapping*)

    *(.text.*nir_passes?manager* .text.*nir_passes?builtin* .text.*Specialization?apply*)
    *(.text.*nir_passes?opt* .text.*nir_passes?facts* .text.*nir_passes?rules* .text.*nir_passes?util*)
    *(.text.*expand_modifiers* .text.*load_textures* .text.*legalize_exits*)

    *(.text.*nir?body* .text.*nir?analysis* .text.*nir?validate* .text.*nir?effects* .text.*nir?ops* .text.*nir?id_map*)
    *(.text.*nir?module* .text.*nir?types* .text.*nir?constant* .text.*nir?attr* .text.*nir?function* .text.*nir?variable*)
    *(.text.*nir?reflect* .text.*nir..inst* .text.*nir..types* .text.*nir..module*)

    /* Generic code is named after the crate that defines it, whoever uses it. */
    *(.text.*hashbrown* .text.*indexmap* .text.*smallvec* .text.*fixedbitset* .text.*string_interner*)
    *(.text.*alloc*vec* .text.*alloc?rc* .text.*alloc?str* .text.*alloc?fmt* .text.*SpecToString* .text.*drop_in_place*)
    *(.text.*core*iter* .text.*core?cell* .text.*core?ops* .text.*core?str* .text.*core?hash* .text.*core?fmt*)
    *(.text.*sort?shared* .text.*sort?unstable* .text.*core?array* .text.*core?error* .text.*rotate_left*)
    *(.text.*SliceContains* .text.*type_id*)
  }
} INSERT BEFORE .text;
