@import dev.pumphouse.dashboard.view.Links
@import dev.pumphouse.dashboard.view.PageContext
@import dev.pumphouse.proto.ScheduleInfo
@param PageContext context
@param ScheduleInfo schedule
@if(!context.readOnly())
  <div class="actions">
    <button hx-post="${Links.getScheduleActionUrl("trigger", schedule.getName())}" hx-target="#notice">Trigger</button>
    <button hx-post="${Links.getScheduleActionUrl(schedule.getPaused() ? "resume" : "pause", schedule.getName())}" hx-target="#notice">${schedule.getPaused() ? "Resume" : "Pause"}</button>
  </div>
@endif
