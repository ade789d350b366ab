@import dev.pumphouse.dashboard.view.Links
@import dev.pumphouse.dashboard.view.NumberFormats
@import dev.pumphouse.dashboard.view.PageContext
@import dev.pumphouse.proto.ScheduleInfo
@param PageContext context
@param ScheduleInfo schedule
@if(!schedule.getLiveTask().isEmpty())
  <a class="state busy" href="${Links.getTaskUrl(schedule.getLiveTask())}">${schedule.getWaitingMillis() > 0 ? "waiting for a slot" : "running"}</a>
@elseif(schedule.getPaused())
  <span class="state warn">paused</span>
@elseif(schedule.getNextCount() > 0)
  <span class="state idle" title="${NumberFormats.formatDateTime(schedule.getNext(0))}">due ${context.formatTimeUntil(schedule.getNext(0))}</span>
@endif
