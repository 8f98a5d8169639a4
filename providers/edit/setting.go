package edit

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"simmer/internal/value"
	"simmer/providers/edit/flat"
	"simmer/providers/edit/nested"
	"simmer/resources"
)

func editSetting(r request, text string) (string, error) {
	edited, err := spliceSetting(r, text)
	if err != nil {
		return "", err
	}
	return edited, checkBlocks(text, edited)
}

func spliceSetting(r request, text string) (string, error) {
	declared, byPath := r.props.Get("format").Str(), resources.SettingFormat(r.props.Get("path").Str())
	format := declared
	if declared == "" {
		format = byPath
	}
	if resources.IsNestedFormat(format) {
		return nested.Setting{
			Format: format, Key: r.props.Get("key"), Value: r.props.Get("value").Plain(),
			Present: r.present, Append: r.props.Get("append").Bool(), Memo: r.memo,
		}.Edit(text)
	}
	// These say only that the file is like INI. Its path may tell whose it is.
	ending := strings.ToLower(path.Ext(r.props.Get("path").Str()))
	likeINI := declared == "ini" || declared == "" && (ending == ".ini" || ending == ".cnf")
	s := flatSetting(r, format, likeINI)
	if declared == "ini" {
		s.Format = dialectOfINI(byPath, s.Separator, text)
	}
	if s.Format == "php" && resources.IsFPMSetting(r.props.Get("path").Str(), s.Key) {
		s.Format = "php-fpm"
	}
	edited, err := s.Edit(text)
	if likeINI && errors.Is(err, flat.ErrOtherFormat) {
		s.Format = "ini"
		edited, err = s.Edit(text)
	}
	if err != nil {
		return "", err
	}
	// These programs take a byte order mark for a part of the first key.
	if r.dropBOM != nil && slices.Contains([]string{"postgresql", "properties", "shell", "sshd"}, s.Format) {
		*r.dropBOM = s.IsOnFirstLine(edited)
	}
	if err := checkDropIn(r, s, edited); err != nil {
		return "", err
	}
	return edited, checkOverrides(r, s, edited)
}

// checkDropIn refuses to set a key in a drop-in that its program never reads.
func checkDropIn(r request, s flat.Setting, text string) error {
	if !s.Present {
		return nil
	}
	declared := r.props.Get("path").Str()
	folder, ending := path.Base(path.Dir(declared)), path.Ext(declared)
	needed := ending
	switch {
	case s.Format == "systemd" && strings.HasSuffix(folder, ".d") && strings.Count(folder, ".") > 1:
		needed = ".conf"
	case s.Format == "php" && folder == "conf.d":
		needed = ".ini"
	case s.Format == "mysql" && strings.HasSuffix(folder, "conf.d") && strings.Contains(declared, "/mysql/"):
		needed = ".cnf"
	}
	if ending != needed {
		return fmt.Errorf("only the files that end in %s are read from %s; rename it", needed, folder)
	}
	main, unread := s.NotIncludedBy(text)
	switch {
	case !unread:
	case ending == ".conf" && r.manages(main): // a later resource may add the Include
		r.warn(fmt.Sprintf("%s has no effect until %s includes it.", r.path, main))
	default:
		return fmt.Errorf("sshd never reads it, since no Include in %s matches it; "+
			"give it a name that one matches, such as NAME.conf, or add the Include", main)
	}
	return nil
}

func flatSetting(r request, format string, likeINI bool) flat.Setting {
	s := flat.Setting{
		Format: format, Key: r.props.Get("key").Str(), Separator: r.props.Get("separator").Str(),
		Value: r.props.Get("value").Plain(), Present: r.present, Append: r.props.Get("append").Bool(),
		Path: r.path, Disk: r.disk, Memo: r.memo,
	}
	if section := r.props.Get("section"); !section.IsNull() {
		s.Section = new(section.Str())
	}
	switch quote := r.props.Get("quote"); {
	case quote.Bool():
		s.Quoting = flat.Literal
	case quote.Kind() == value.BoolKind:
		s.Quoting = flat.Raw
	case format == "ini":
		s.Quoting = flat.KeepWritten
	case likeINI:
		s.Quoting = flat.KeepQuoted
	}
	return s
}

// dialectOfINI returns the format of a file that is declared as INI.
func dialectOfINI(byPath, separator, text string) string {
	if byPath != "" && !resources.IsNestedFormat(byPath) {
		return byPath
	}
	isMatch := func(line string) bool { return strings.HasPrefix(line, "Match ") }
	if separator != "" && strings.TrimSpace(separator) == "" && slices.ContainsFunc(strings.Split(text, "\n"), isMatch) {
		return "sshd"
	}
	return "ini"
}

// checkOverrides reports a file that the program prefers to the edited one. For most
// programs that is what a drop-in is for, and it draws a warning. With sshd the earlier
// file wins, which is seldom meant, so it is an error unless the plan manages that file.
func checkOverrides(r request, s flat.Setting, text string) error {
	place, overridden := s.OverriddenAt(text)
	switch {
	case !overridden:
	case s.Format == "sshd" && place.Path == r.path:
		return fmt.Errorf("line %d: sshd takes %q from this earlier Match block, which holds for the same connections; "+
			"change it there, or put the narrower block above it", place.Line, s.Key)
	case s.Format == "sshd" && !r.manages(place.Path):
		return fmt.Errorf("sshd takes %q from %s, which it reads first; set or delete it there, "+
			"or use a file whose name sorts earlier", s.Key, place)
	default:
		r.warn(fmt.Sprintf("%q in %s has no effect, since %s sets it too.", s.Key, r.path, place))
	}
	return nil
}
