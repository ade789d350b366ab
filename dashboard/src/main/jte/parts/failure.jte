@import dev.pumphouse.dashboard.view.DisplayLabels
@import dev.pumphouse.proto.Failure
@param Failure failure
<pre class="trace">@if(!failure.getStack().startsWith(failure.getType()) || failure.getType().isEmpty())${DisplayLabels.getHeadline(failure)}: ${failure.getMessage()}
@endif${failure.getStack()}</pre>
