@import dev.pumphouse.dashboard.view.DisplayLabels
@import dev.pumphouse.dashboard.view.Links
@import dev.pumphouse.dashboard.view.NumberFormats
@import dev.pumphouse.dashboard.view.PageContext
@import dev.pumphouse.proto.AttemptInfo
@import dev.pumphouse.proto.LogLine
@import dev.pumphouse.proto.State
@import dev.pumphouse.proto.TaskDetail
@import dev.pumphouse.proto.TaskInfo
@param PageContext context
@param TaskDetail detail
!{TaskInfo task = detail.getTask();}
!{long firstLine = detail.getLogEnd() - detail.getLogCount();}
@template.layout(context = context, title = DisplayLabels.truncate(task.getName()), content = @`
  <div class="heading">
    <div>
      <h1>${task.getName()}</h1>
      <p id="why">@template.parts.state(task.getState()) <span>${task.hasFailure() ? DisplayLabels.truncate(detail.getWhy()) : DisplayLabels.toSentence(detail.getWhy())}</span></p>
    </div>
    @if(!context.readOnly() && DisplayLabels.isLive(task.getState()))
      <div class="actions">
        <button hx-post="${Links.getTaskUrl(task.getId())}/cancel" hx-target="#notice">Cancel</button>
        <button class="danger" hx-post="${Links.getTaskUrl(task.getId())}/kill" hx-target="#notice" hx-confirm="Kill task ${task.getId()}? Its process ends at once, with no chance to clean up.">Kill</button>
      </div>
    @endif
  </div>
  <section class="card" id="facts">
    <dl>
      <div><dt>Id</dt><dd><code>${task.getId()}</code></dd></div>
      <div><dt>Session</dt><dd><a href="${Links.getSessionUrl(task.getSession())}">${task.getSession()}</a></dd></div>
      @if(!task.getBuild().isEmpty())<div><dt>Build</dt><dd>${task.getBuild()}</dd></div>@endif
      <div><dt>Submitted</dt><dd>${NumberFormats.formatDateTime(task.getSubmittedAt())}</dd></div>
      @if(!task.getAgent().isEmpty())<div><dt>Agent</dt><dd>${task.getAgent()}, slot ${task.getSlot() + 1}</dd></div>@endif
      @if(task.getPid() != 0)<div><dt>Process</dt><dd>${task.getPid()}</dd></div>@endif
      @if(!detail.getJvm().isEmpty())<div><dt>JVM</dt><dd>${detail.getJvm()}</dd></div>@endif
      @if(!detail.getLocation().isEmpty())<div><dt>Location</dt><dd><code>${detail.getLocation()}</code></dd></div>@endif
    </dl>
  </section>
  @if(task.hasProgress() && task.getState() == State.STATE_RUNNING)
    <section class="card padded" id="progress">
      <div class="line"><span class="clip">${task.getProgress().getMessage()}</span><span class="figure">${task.getProgress().getPercent()}%</span></div>
      @template.parts.meter(task.getProgress().getPercent(), 100)
    </section>
  @endif
  <section class="card" id="attempts">
    <header><h2>Attempts</h2></header>
    <ul class="rows">
      <li id="attempt-${task.getAttempt()}">
        <div class="line">
          <span class="facts"><b>Attempt ${task.getAttempt()}</b>@template.parts.state(task.getState())<span class="muted">${task.getAgent()}</span></span>
          <span class="facts muted"><span>${context.formatRunTime(task)}</span>@if(task.getEndedAt() > 0)@template.parts.time(context, task.getEndedAt())@endif</span>
        </div>
        @if(task.hasFailure())@template.parts.failure(task.getFailure())@endif
      </li>
      @for(int i = detail.getEarlierAttemptsCount() - 1; i >= 0; i--)
        !{AttemptInfo attempt = detail.getEarlierAttempts(i);}
        <li id="attempt-${attempt.getAttempt()}">
          <div class="line">
            <span class="facts"><b>Attempt ${attempt.getAttempt()}</b><span class="state warn">retried</span><span class="muted">${attempt.getAgent()}</span></span>
            <span class="facts muted"><span>${NumberFormats.formatDuration(attempt.getMicros() / 1000)}</span>@template.parts.time(context, attempt.getEndedAt())</span>
          </div>
          <details>
            <summary class="clip">${DisplayLabels.getHeadline(attempt.getFailure())}: ${DisplayLabels.truncate(attempt.getFailure().getMessage())}</summary>
            @template.parts.failure(attempt.getFailure())
          </details>
        </li>
      @endfor
    </ul>
  </section>
  <section class="card" id="log">
    <header><h2>Log @if(detail.getLogCount() > 0)<small>${NumberFormats.formatCount(detail.getLogEnd(), "line")}</small>@endif</h2></header>
    @if(detail.getLogCount() == 0)
      @template.parts.empty("Nothing logged", "What the task logs or prints shows here.")
    @else
      <div class="log" id="lines" tabindex="0">@for(int i = 0; i < detail.getLogCount(); i++)!{LogLine line = detail.getLog(i);}<div id="line-${firstLine + i}" data-level="${line.getLevel()}">${line.getText()}</div>@endfor</div>
    @endif
  </section>
`)
