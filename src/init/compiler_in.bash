# Prints the version of the compilers that a log shows, or of the first that is not the cell's.
compiler_in() {
  local known='@COMPILERS@'
  local word said=
  for word in $(cat "$@" | tr ';&' '\n' | tr '"' ' ' | awk -v known="(^|/|-gnu-)($known)(-[0-9.]+)?$" '
      / -[co]|\\$/ { for (i = 1; i < NF; i++) if ($i ~ known) { print $i; break } }' | sort -u); do
    type -P "$word" >/dev/null || continue
    said=$("$word" --version 2>&1) || said="$word gives no version"
    [[ $said == *"$BANNER"* ]] || break
  done
  echo "${said:-the build ran no compiler}"
  [[ $said ]]
}
export -f compiler_in
