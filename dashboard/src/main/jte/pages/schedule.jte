@import dev.pumphouse.dashboard.view.DisplayLabels
@import dev.pumphouse.dashboard.view.Links
@import dev.pumphouse.dashboard.view.NumberFormats
@import dev.pumphouse.dashboard.view.PageContext
@import dev.pumphouse.proto.ScheduleDetail
@import dev.pumphouse.proto.ScheduleInfo
@import dev.pumphouse.proto.ScheduleRun
@param PageContext context
@param ScheduleDetail detail
!{ScheduleInfo schedule = detail.getSchedule();}
@template.layout(context = context, title = schedule.getName(), content = @`
  <div class="heading">
    <div>
      <h1>${schedule.getName()}</h1>
      <p id="why">@template.parts.scheduleState(context, schedule) <span>${schedule.getWhen()}@if(schedule.getTriggerQueued()), with a triggered run to follow@endif</span></p>
    </div>
    @template.parts.scheduleActions(context, schedule)
  </div>
  <section class="card" id="facts">
    <dl>
      <div><dt>Runs</dt><dd><code>${schedule.getWhat()}</code></dd></div>
      <div><dt>Next run</dt><dd>${schedule.getNextCount() == 0 ? "none is due" : NumberFormats.formatDateTime(schedule.getNext(0))}</dd></div>
      <div><dt>Last success</dt><dd>${schedule.getLastSuccessAt() == 0 ? "never" : NumberFormats.formatDateTime(schedule.getLastSuccessAt())}</dd></div>
    </dl>
  </section>
  <section class="card" id="history">
    <header>
      <h2>History</h2>
      <div class="strip" aria-hidden="true">@for(ScheduleRun run : detail.getHistoryList().stream().limit(24).toList())<i class="${DisplayLabels.getColorClass(run)}"></i>@endfor</div>
    </header>
    @if(detail.getHistoryCount() == 0)
      @template.parts.empty("No run has ended yet", "The last 100 show here, with their output.")
    @else
      <ul class="rows">
        @for(ScheduleRun run : detail.getHistoryList())
          <li id="run-${run.getDueAt()}-${run.getTask()}">
            <div class="line">
              <span class="facts">
                <span class="state ${DisplayLabels.getColorClass(run)}">${DisplayLabels.getLabel(run)}</span>
                @if(run.getTask().isEmpty())<span>${NumberFormats.formatDateTime(run.getDueAt())}</span>@else<a href="${Links.getTaskUrl(run.getTask())}">${NumberFormats.formatDateTime(run.getDueAt())}</a>@endif
                <span class="muted">${DisplayLabels.getLabel(run.getReason())}</span>
              </span>
              @if(run.getDispatchedAt() > 0 && run.getEndedAt() > 0)
                <span class="facts muted"><span>${run.getAgent()}</span><span>${NumberFormats.formatDuration(run.getEndedAt() - run.getDispatchedAt())}</span></span>
              @endif
            </div>
            @if(run.hasFailure() || !run.getOutput().isEmpty())
              <details>
                <summary class="clip">${DisplayLabels.truncate(run.hasFailure() ? run.getFailure().getMessage() : run.getOutput())}</summary>
                @if(run.hasFailure())@template.parts.failure(run.getFailure())@endif
                @if(!run.getOutput().isEmpty())<pre class="trace">${run.getOutput()}</pre>@endif
              </details>
            @endif
          </li>
        @endfor
      </ul>
    @endif
  </section>
`)
