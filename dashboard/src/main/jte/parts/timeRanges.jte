@import dev.pumphouse.dashboard.view.TimeRange
@param TimeRange selected
<nav class="segments" aria-label="Time span">
  @for(TimeRange range : TimeRange.values())
    <a href="?span=${range.getLabel()}" aria-current="${range == selected ? "true" : null}">${range.getLabel()}</a>
  @endfor
</nav>
