@import dev.pumphouse.dashboard.view.Charts
@import dev.pumphouse.dashboard.view.NumberFormats
@import dev.pumphouse.dashboard.view.TimeRange
@import gg.jte.Content
@param String label
@param double axisMax
@param TimeRange range
@param Content content
<div class="chart">
  <div class="scale"><span>${NumberFormats.formatCompact(axisMax)}</span><span>${NumberFormats.formatCompact(axisMax / 2)}</span><span>0</span></div>
  <svg viewBox="0 0 ${Charts.COLUMNS} 100" preserveAspectRatio="none" role="img" aria-label="${label}">
    <path class="grid" d="M0 0H${Charts.COLUMNS}M0 50H${Charts.COLUMNS}M0 100H${Charts.COLUMNS}"></path>
    ${content}
  </svg>
  @template.parts.axis(range.toMillis())
</div>
