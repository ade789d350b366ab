@import dev.pumphouse.dashboard.view.DisplayLabels
@import dev.pumphouse.proto.State
@param State state
<span class="state ${DisplayLabels.getColorClass(state)}">${DisplayLabels.getLabel(state)}</span>
