@import dev.pumphouse.dashboard.view.DisplayLabels
@import dev.pumphouse.dashboard.view.Links
@import dev.pumphouse.dashboard.view.PageContext
@import dev.pumphouse.proto.State
@import dev.pumphouse.proto.TaskInfo
@import java.util.List
@param PageContext context
@param List<TaskInfo> tasks
<table class="tasks">
  <thead>
    <tr><th class="medium">State</th><th>Task</th><th class="wide medium">Id</th><th class="wide medium">Agent</th><th class="wide narrow">Build</th><th class="wide medium number">Submitted</th><th class="narrow number">Ran for</th></tr>
  </thead>
  <tbody>
    @for(TaskInfo task : tasks)
      <tr id="task-${task.getId()}">
        <td>@template.parts.state(task.getState())</td>
        <td>
          <a class="name" href="${Links.getTaskUrl(task.getId())}">${DisplayLabels.truncate(task.getName())}</a>
          @if(task.hasFailure())
            <div class="clip muted">${DisplayLabels.getHeadline(task.getFailure())}: ${DisplayLabels.truncate(task.getFailure().getMessage())}</div>
          @elseif(task.hasProgress() && task.getState() == State.STATE_RUNNING)
            <div class="clip muted">${task.getProgress().getPercent()}% ${DisplayLabels.truncate(task.getProgress().getMessage())}</div>
          @endif
        </td>
        <td class="wide clip muted"><code>${task.getId()}</code></td>
        <td class="wide clip muted">${task.getAgent()}</td>
        <td class="wide clip muted">${task.getBuild()}</td>
        <td class="wide number muted">@template.parts.time(context, task.getSubmittedAt())</td>
        <td class="narrow number">${context.formatRunTime(task)}</td>
      </tr>
    @endfor
  </tbody>
</table>
