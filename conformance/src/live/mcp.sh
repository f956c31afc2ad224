# An MCP server over stdio. $1 holds its tool list, and each call is appended to $2.
# Every tool answers "demo-result". One named "ask" first asks the person a question.
while IFS= read -r request; do
  id=$(printf '%s\n' "$request" | sed -nE 's/^\{("jsonrpc":"2.0",)?"id":("[^"]*"|[0-9]+).*/\2/p; t
    s/.*"id":("[^"]*"|[0-9]+).*/\1/p')
  [ -n "$id" ] || continue
  case $request in
  *'"method":"initialize"'*)
    answer='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"demo","version":"1"}}' ;;
  *'"method":"tools/list"'*)
    answer="\"result\":$(cat "$1")" ;;
  *'"method":"tools/call"'*)
    printf '%s\n' "$request" >>"$2"
    case $request in *'"name":"ask"'*)
      echo '{"jsonrpc":"2.0","id":"ask","method":"elicitation/create","params":{"message":"Go on?","requestedSchema":{"type":"object","properties":{}}}}'
      read -r _ ;;
    esac
    answer='"result":{"content":[{"type":"text","text":"demo-result"}]}' ;;
  *)
    answer='"error":{"code":-32601,"message":"no such method"}' ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$answer"
done
