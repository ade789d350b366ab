@param String title
@param String hint
@param String command = ""
<div class="empty">
  <strong>${title}</strong>
  <span>${hint}</span>
  @if(!command.isEmpty())<code>${command}</code>@endif
</div>
