.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"

k:
	.amdhsa_float_denorm_mode_32 3
	.amdhsa_float_denorm_mode_16_64 3
	s_add_u32 flat_scratch_lo, s6, s9
	s_addc_u32 flat_scratch_hi, s7, 0
	s_load_dwordx2 s[6:7], s[4:5], 0x8
	s_add_u32 s0, s0, s9
	s_addc_u32 s1, s1, 0
	s_mov_b32 s32, 0
	s_waitcnt lgkmcnt(0)
	s_cmp_eq_u32 s7, 0
	s_cbranch_scc1 .L1
	s_load_dwordx2 s[4:5], s[4:5], 0x0
	v_mov_b32_e32 v0, s6
	v_mov_b32_e32 v1, 0
	s_getpc_b64 s[8:9]
	s_add_u32 s8, s8, _Z1ff@rel32@lo
	s_addc_u32 s9, s9, 0
	s_swappc_b64 s[30:31], s[8:9]
	v_div_scale_f32 v2, s[8:9], s6, s6, v0
	v_rcp_f32_e32 v3, v2
	v_fma_f32 v4, -v2, v3, 1.0
	v_fmac_f32_e32 v3, v4, v3
	v_div_scale_f32 v4, vcc, v0, s6, v0
	v_mul_f32_e32 v5, v4, v3
	v_fma_f32 v6, -v2, v5, v4
	v_fmac_f32_e32 v5, v6, v3
	v_fma_f32 v2, -v2, v5, v4
	v_div_fmas_f32 v2, v2, v3, v5
	v_div_fixup_f32 v0, v2, s6, v0
	global_store_dword v1, v0, s[4:5]
.L1:
	s_endpgm

_Z1ff:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mul_f32_e32 v0, v0, v0
	s_setpc_b64 s[30:31]
