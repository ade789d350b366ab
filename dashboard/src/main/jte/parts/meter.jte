@import dev.pumphouse.dashboard.view.NumberFormats
@param long part
@param long whole
<svg class="meter" aria-hidden="true"><rect class="busy" width="${NumberFormats.formatPercent(part, whole)}" height="100%"></rect></svg>
