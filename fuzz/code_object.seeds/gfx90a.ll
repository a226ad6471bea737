define void @k(ptr %p, half %a, <2 x half> %v, float %f) {
  %1 = fptrunc float %f to half
  %2 = fdiv half %a, %1, !fpmath !0
  %3 = frem contract <2 x half> %v, <half 0xH3C00, half 0xH4000>
  %4 = tail call half @llvm.sqrt.f16(half noundef %2) #1
  %5 = call <2 x half> @llvm.log.v2f16(<2 x half> %3)
  ret void
}

declare half @llvm.sqrt.f16(half)
