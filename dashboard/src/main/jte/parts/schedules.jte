@import dev.pumphouse.dashboard.view.DisplayLabels
@import dev.pumphouse.dashboard.view.Links
@import dev.pumphouse.dashboard.view.PageContext
@import dev.pumphouse.proto.ScheduleInfo
@import java.util.List
@param PageContext context
@param List<ScheduleInfo> schedules
@param int limit
@param boolean withActions
@if(schedules.isEmpty())
  @template.parts.noSchedules()
@else
  <ul class="rows">
    @for(ScheduleInfo schedule : schedules.stream().limit(limit).toList())
      <li id="schedule-${schedule.getName()}" class="spread">
        <div>
          <div class="line">
            <a class="name" href="${Links.getScheduleUrl(schedule.getName())}">${schedule.getName()}</a>
            @template.parts.scheduleState(context, schedule)
          </div>
          <div class="line muted">
            <span class="clip">${schedule.getWhen()}@if(withActions) · <code>${DisplayLabels.truncate(schedule.getWhat())}</code>@endif</span>
            @if(schedule.hasLast())
              <span class="${DisplayLabels.getColorClass(schedule.getLast()).equals("bad") ? "error" : null}">last run ${DisplayLabels.getLabel(schedule.getLast())}</span>
            @endif
          </div>
        </div>
        @if(withActions)@template.parts.scheduleActions(context, schedule)@endif
      </li>
    @endfor
  </ul>
  @template.parts.more(schedules.size(), limit)
@endif
