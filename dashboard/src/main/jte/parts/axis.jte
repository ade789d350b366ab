@import dev.pumphouse.dashboard.view.NumberFormats
@param long millis
<div class="axis"><span>${NumberFormats.formatAge(millis)} ago</span><span>${NumberFormats.formatAge(millis / 2)} ago</span><span>now</span></div>
