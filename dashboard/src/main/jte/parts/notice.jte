@param String text
@param Boolean failed
<p class="notice ${failed ? "bad" : "good"}">${text}</p>
