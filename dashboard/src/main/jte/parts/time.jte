@import dev.pumphouse.dashboard.view.NumberFormats
@import dev.pumphouse.dashboard.view.PageContext
@param PageContext context
@param long time
<time title="${NumberFormats.formatDateTime(time)}">${context.formatTimeSince(time)}</time>
