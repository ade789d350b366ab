@import dev.pumphouse.dashboard.view.NumberFormats
@param int total
@param int shown
@if(total > shown)<p class="footnote">and ${NumberFormats.formatCount(total - shown)} more</p>@endif
